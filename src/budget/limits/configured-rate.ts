import { LinkedList, type ListNode } from '../../util/linked-list.js';
import type { Counter } from './counter.js';
import type { Limit, LimitPermit, Demand } from './limit.js';
import type { Rate } from './rate-options.js';
import { SlidingWindow } from './sliding-window.js';
import { TokenBucket } from './token-bucket.js';

/** A request is assumed to reach the server within this many milliseconds, and within this share of the period. */
const MAX_TRANSIT_TIME = { absolute: 250, periodShare: 0.25 };

/**
 * One entry of `maxRate` or `maxWeight`. A server counts a request when it arrives, so an attempt is counted when it has
 * ended or `MAX_TRANSIT_TIME` has passed. Until then its cost is reserved.
 */
export class ConfiguredRate implements Limit {
  readonly #countsWeight: boolean;
  readonly #counter: Counter;
  readonly #transitTime: number;
  #reservedCost = 0;
  /** The permits whose cost is reserved. One that has started has a node in `#inTransit`. */
  readonly #reservations = new Map<LimitPermit, ListNode<Transit> | undefined>();
  /** In order of `arrivesAt`. */
  readonly #inTransit = new LinkedList<Transit>();

  constructor({ option, max, per, burst }: Rate) {
    this.#countsWeight = option === 'maxWeight';
    this.#counter = burst ? new TokenBucket(burst, max / per) : new SlidingWindow(max, per);
    const period = burst ? (burst * per) / max : per;
    this.#transitTime = Math.min(MAX_TRANSIT_TIME.absolute, MAX_TRANSIT_TIME.periodShare * period);
  }

  getDelay(request: Demand, now: number): number {
    this.#countArrivals(now);
    const delay = this.#counter.getDelay(this.#reservedCost + this.#getCost(request), now);
    return Math.min(delay, (this.#inTransit.first?.item.arrivesAt ?? Infinity) - now);
  }

  acquire(permit: LimitPermit): void {
    this.#reservations.set(permit, undefined);
    this.#reservedCost += this.#getCost(permit);
  }

  start(permit: LimitPermit, now: number): void {
    this.#reservations.set(permit, this.#inTransit.push({ permit, arrivesAt: now + this.#transitTime }));
  }

  release(permit: LimitPermit, now: number): boolean {
    this.#countArrivals(now);
    if (!this.#reservations.has(permit)) return false;
    this.#endReservation(permit);
    if (permit.hasStarted) this.#counter.add(this.#getCost(permit), now);
    return true;
  }

  isIdle(now: number): boolean {
    this.#countArrivals(now);
    return !this.#reservations.size && this.#counter.isIdle(now);
  }

  #countArrivals(now: number): void {
    for (let oldest; (oldest = this.#inTransit.first?.item) && oldest.arrivesAt <= now;) {
      this.#endReservation(oldest.permit);
      this.#counter.add(this.#getCost(oldest.permit), oldest.arrivesAt);
    }
  }

  #endReservation(permit: LimitPermit): void {
    const node = this.#reservations.get(permit);
    if (node) this.#inTransit.remove(node);
    this.#reservations.delete(permit);
    // Fractional weights leave a rounding error.
    this.#reservedCost = this.#reservations.size && this.#reservedCost - this.#getCost(permit);
  }

  #getCost({ weight }: Demand): number {
    return this.#countsWeight ? weight : 1;
  }
}

interface Transit {
  readonly permit: LimitPermit;
  readonly arrivesAt: number;
}
