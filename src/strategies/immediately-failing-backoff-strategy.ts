import { NoWaitingBackoffStrategy } from './no-waiting-backoff-strategy.js';

/** Always gives up: retries switched off. */
export class ImmediatelyFailingBackoffStrategy extends NoWaitingBackoffStrategy {
  constructor() {
    super(1);
  }
}
