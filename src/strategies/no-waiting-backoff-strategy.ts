import { ConstantBackoffStrategy } from './constant-backoff-strategy.js';

/** Retries at once, for tests. Up to 50 attempts need no timer, so it works under fake timers that are never advanced. */
export class NoWaitingBackoffStrategy extends ConstantBackoffStrategy {
  /** @param maxAttempts The total number of calls, the first included. */
  constructor(maxAttempts: number) {
    super(0, maxAttempts);
  }
}
