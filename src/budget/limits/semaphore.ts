import type { Limit, LimitPermit, Demand } from './limit.js';
import { Lease, Slot, type Waiter } from './slot.js';

/** The state that semaphores keep on an attempt. */
export interface SlotHolder extends LimitPermit {
  readonly outer: SlotHolder | undefined;
  /**
   * For each slot that the attempt or an ancestor holds, the innermost of their leases, its own first. This is bounded by
   * the number of slots, so that no operation walks the ancestors.
   */
  leases: readonly SlotLease[];
}

export type SlotWaiter = Demand<SlotHolder> & Waiter;
export type SlotLease = Lease<Semaphore, SlotWaiter>;
type OwnSlot = SlotLease['slot'];

/** `maxConcurrent`, as a reentrant semaphore: the runs nested in an attempt may acquire its slot, one at a time. */
export class Semaphore implements Limit<SlotHolder> {
  /** When a slot was last acquired or released. */
  lastProgressAt = 0;
  readonly #acquiredSlots = new Set<OwnSlot>();
  /** A superset of the slots whose current lease has a waiter for this semaphore. */
  readonly #requestedSlots = new Set<OwnSlot>();

  /** @param hasQueue Whether any run of the key is queued. */
  constructor(
    private readonly slotCount: number,
    private readonly hasQueue: () => boolean,
  ) {}

  get isFull(): boolean {
    return this.#acquiredSlots.size >= this.slotCount;
  }

  get currentLeases(): SlotLease[] {
    return Array.from(this.#acquiredSlots, (slot) => slot.currentLease!);
  }

  getDelay({ outer }: Demand<SlotHolder>, now: number): number {
    if (!this.isFull) return 0;
    return Math.max(0, (this.findReentrantSlot(outer)?.reentrantAt ?? Infinity) - now);
  }

  acquire(permit: SlotHolder, now: number): void {
    const slot = this.findReentrantSlot(permit.outer) ?? new Slot<Semaphore, SlotWaiter>(this);
    const otherLeases = getActiveLeases(permit.outer).filter((lease) => lease.slot !== slot);
    permit.leases = [new Lease(slot), ...otherLeases];
    this.#acquiredSlots.add(slot);
    this.lastProgressAt = now;
  }

  release(permit: SlotHolder, now: number): boolean {
    const lease = permit.leases[0]!;
    const { slot } = lease;
    const wasOutermost = !lease.release();
    if (wasOutermost) slot.transferCount = this.hasQueue() ? slot.transferCount + 1 : 0;
    if (!slot.currentLease) {
      this.#acquiredSlots.delete(slot);
      this.#requestedSlots.delete(slot);
    } else if (slot.currentLease.findWaiter(this)) this.#requestSlot(slot, now);
    this.lastProgressAt = now;
    return true;
  }

  isIdle(): boolean {
    return !this.#acquiredSlots.size;
  }

  /** The nearest slot whose current holder is `outer` or one of its ancestors. */
  findReentrantSlot(outer: SlotHolder | undefined): OwnSlot | undefined {
    return getActiveLeases(outer).find(
      (lease) => lease.slot.owner === this && lease.slot.currentLease === lease,
    )?.slot;
  }

  /** Whether `outer` is in a chain of successors, whose reentrant acquires are delayed. */
  isReentryDelayed(outer: SlotHolder | undefined): boolean {
    return Boolean(getActiveLeases(outer).find((lease) => lease.slot.owner === this)?.slot.reentryDelay);
  }

  /** Records that the ancestors of a queued run wait for this semaphore. */
  addWaiter(run: SlotWaiter, now: number): void {
    for (const lease of getActiveLeases(run.outer)) {
      const { slot } = lease;
      if (slot.owner === this && slot.currentLease === lease && !lease.findWaiter(this))
        this.#requestSlot(slot, now);
      lease.addWaiter(this, run);
    }
  }

  /** Of the queued runs that pass `filter`, the one that can soonest acquire the slot of an ancestor. */
  findReentrantRun<Run extends SlotWaiter>(now: number, filter: (run: Run) => boolean): Run | undefined {
    let soonest: Run | undefined;
    for (const slot of this.#requestedSlots) {
      const lease = slot.currentLease!;
      if (!lease.findWaiter(this)) this.#requestedSlots.delete(slot);
      const run = lease.findWaiter(this, (waiter) => filter(waiter as Run)) as Run | undefined;
      if (!run) continue;
      if (this.getDelay(run, now) === 0) return run;
      if (!soonest || this.getDelay(run, now) < this.getDelay(soonest, now)) soonest = run;
    }
    return soonest;
  }

  #requestSlot(slot: OwnSlot, now: number): void {
    slot.reentrantAt = now + slot.reentryDelay;
    this.#requestedSlots.add(slot);
  }
}

function getActiveLeases(holder: SlotHolder | undefined): SlotLease[] {
  return holder?.leases.flatMap((lease) => lease.findActive() ?? []) ?? [];
}
