import { check } from '../validation/check.js';
import { DELAY } from '../validation/rules.js';
import { AbstractBackoffStrategy, type BackoffStrategyOptions } from './abstract-backoff-strategy.js';

/** Waits the same delay after every attempt. Defaults: ±25% jitter, and a cap of 30 s (or 30 × the delay where that is more). */
export class ConstantBackoffStrategy extends AbstractBackoffStrategy {
  /**
   * @param delay In milliseconds.
   * @param maxAttempts The total number of calls, the first included. `Infinity` means no limit.
   */
  constructor(delay: number, maxAttempts: number, options?: BackoffStrategyOptions) {
    check('delay', delay, DELAY);
    super(delay, maxAttempts, options);
  }

  protected baseDelay(_attempt: number): number {
    return this.initialDelay;
  }
}
