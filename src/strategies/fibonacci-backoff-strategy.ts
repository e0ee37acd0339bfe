import { AbstractBackoffStrategy } from './abstract-backoff-strategy.js';

/**
 * Waits initialDelay × 1, 1, 2, 3, 5, … Defaults: ±25% jitter, and a cap of 30 s
 * (or 30 × `initialDelay` where that is more).
 */
export class FibonacciBackoffStrategy extends AbstractBackoffStrategy {
  protected baseDelay(attempt: number): number {
    // Binet's formula takes constant time. It overflows, and 0 × Infinity is NaN.
    const goldenRatio = (1 + Math.sqrt(5)) / 2;
    return this.initialDelay && this.initialDelay * Math.round(goldenRatio ** attempt / Math.sqrt(5));
  }
}
