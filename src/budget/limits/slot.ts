import { LinkedList } from '../../util/linked-list.js';

/** The upper bound of `Slot.reentryDelay`, in milliseconds. */
const MAX_REENTRY_DELAY = 60_000;

/** A run that may be waiting for a slot. */
export interface Waiter {
  readonly isQueued: boolean;
  readonly queuedAt: number;
}

/** One unit of `maxConcurrent`. Its leases form a stack, in which each attempt is nested in the one below it. */
export class Slot<Owner, Run extends Waiter> {
  /** The top of the stack. The slot is free when there is none. */
  currentLease: Lease<Owner, Run> | undefined;
  /** The consecutive transfers from an attempt to a nested run that outlived it, while other runs were queued. */
  transferCount = 0;
  /** When a queued descendant of `currentLease` may acquire the slot. */
  reentrantAt = 0;

  constructor(readonly owner: Owner) {}

  /**
   * A task that starts its own successor would hold its slot forever. From the second transfer on, a reentrant acquire
   * is therefore delayed by this many milliseconds, with exponential growth, until the holder ends first.
   */
  get reentryDelay(): number {
    return this.transferCount < 2 ? 0 : Math.min(2 ** this.transferCount, MAX_REENTRY_DELAY);
  }
}

/** One attempt's hold on a slot. */
export class Lease<Owner, Run extends Waiter> {
  #below: Lease<Owner, Run> | undefined;
  #isReleased = false;
  /** The queued runs whose nearest ancestor on this slot is this attempt, by the semaphore that they wait for. */
  #waiters: Map<Owner, LinkedList<Run>> | undefined;

  constructor(readonly slot: Slot<Owner, Run>) {
    this.#below = slot.currentLease;
    slot.currentLease = this;
  }

  /** The semaphores for which it may have a waiter. */
  get awaitedOwners(): Owner[] {
    return [...(this.#waiters?.keys() ?? [])];
  }

  /** This lease, or else the nearest one below it that is not released. */
  findActive(): Lease<Owner, Run> | undefined {
    return this.#isReleased ? this.#below?.findActive() : this;
  }

  addWaiter(owner: Owner, run: Run): void {
    this.#waiters ??= new Map();
    if (!this.#waiters.has(owner)) this.#waiters.set(owner, new LinkedList());
    this.#getWaiters(owner)!.push(run);
  }

  /** The oldest waiter for `owner` that passes `filter`. */
  findWaiter(owner: Owner, filter?: (run: Run) => boolean): Run | undefined {
    for (let node = this.#getWaiters(owner)?.first; node; node = node.next)
      if (node.item.isQueued && (filter?.(node.item) ?? true)) return node.item;
    return undefined;
  }

  /** Its waiters are descendants of the lease below it too, so they move there. Returns that lease, if there is one. */
  release(): Lease<Owner, Run> | undefined {
    const below = (this.#below = this.#below?.findActive());
    this.#isReleased = true;
    if (this.slot.currentLease === this) this.slot.currentLease = below;
    for (const [owner, runs] of this.#waiters ?? []) for (const run of runs) below?.addWaiter(owner, run);
    this.#waiters = undefined;
    return below;
  }

  /** A run that has left the queue is removed here, once it has reached the head of its list. */
  #getWaiters(owner: Owner): LinkedList<Run> | undefined {
    const runs = this.#waiters?.get(owner);
    while (runs?.first && !runs.first.item.isQueued) runs.remove(runs.first);
    return runs;
  }
}
