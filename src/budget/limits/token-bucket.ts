import type { Counter } from './counter.js';

/** Holds up to `capacity` tokens, and gains `refillRate` of them per millisecond. */
export class TokenBucket implements Counter {
  #tokenCount: number;
  #updatedAt: number;

  /**
   * @param tokenCount The tokens at `refillsFrom`. A negative count is a debt.
   * @param refillsFrom When the refill begins, which may be in the future.
   */
  constructor(
    readonly capacity: number,
    readonly refillRate: number,
    tokenCount: number = capacity,
    refillsFrom: number = 0,
  ) {
    this.#tokenCount = tokenCount;
    this.#updatedAt = refillsFrom;
  }

  getTokenCount(now: number): number {
    return Math.min(this.capacity, this.#tokenCount + this.refillRate * Math.max(0, now - this.#updatedAt));
  }

  getDelay(cost: number, now: number): number {
    if (cost > this.capacity) return Infinity;
    if (cost <= this.#tokenCount) return 0;
    // Rounded to a microsecond, so that floating-point error doesn't add a millisecond to a timer.
    const availableAt = this.#updatedAt + (cost - this.#tokenCount) / this.refillRate;
    return Math.max(0, Math.round((availableAt - now) * 1_000) / 1_000);
  }

  add(cost: number, now: number): void {
    this.#tokenCount = this.getTokenCount(now) - cost;
    this.#updatedAt = Math.max(this.#updatedAt, now);
  }

  isIdle(now: number): boolean {
    return this.getTokenCount(now) === this.capacity;
  }
}
