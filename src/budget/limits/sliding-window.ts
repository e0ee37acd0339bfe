import { LinkedList } from '../../util/linked-list.js';
import type { Counter } from './counter.js';

/** A sliding-window log: the costs in any span of `duration` milliseconds total at most `capacity`. */
export class SlidingWindow implements Counter {
  #totalCost = 0;
  /** In order of `expiresAt`. */
  readonly #entries = new LinkedList<{ readonly expiresAt: number; readonly cost: number }>();

  constructor(
    private readonly capacity: number,
    private readonly duration: number,
  ) {}

  getDelay(cost: number, now: number): number {
    const entries = this.#entries;
    for (let oldest; (oldest = entries.first) && oldest.item.expiresAt <= now; entries.remove(oldest))
      this.#totalCost -= oldest.item.cost;
    // Fractional costs leave a rounding error.
    if (!entries.length) this.#totalCost = 0;
    return this.#totalCost + cost <= this.capacity ? 0 : (entries.first?.item.expiresAt ?? Infinity) - now;
  }

  add(cost: number, now: number): void {
    this.#totalCost += cost;
    this.#entries.push({ expiresAt: now + this.duration, cost });
  }

  isIdle(now: number): boolean {
    return (this.#entries.last?.item.expiresAt ?? now) <= now;
  }
}
