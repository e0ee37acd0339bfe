import { AbstractBackoffStrategy } from './abstract-backoff-strategy.js';

/** Waits initialDelay × attempt. Defaults: ±25% jitter, and a cap of 30 s (or 30 × `initialDelay` where that is more). */
export class LinearBackoffStrategy extends AbstractBackoffStrategy {
  protected baseDelay(attempt: number): number {
    return this.initialDelay * attempt;
  }
}
