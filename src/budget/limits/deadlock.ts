import type { Rejection } from '../../loop/limiter.js';
import { describe } from '../../validation/check.js';
import { escapeControls } from '../../validation/escape-controls.js';
import type { Semaphore, SlotLease, SlotWaiter } from './semaphore.js';

/**
 * The milliseconds for which a wait must last before it counts towards a deadlock, as PostgreSQL's `deadlock_timeout`.
 * An attempt may not await its nested run, and such a cycle ends by itself when the attempt does.
 */
export const DEADLOCK_TIMEOUT = 1_000;
/** A wait for a run that began outside the attempt is invisible. It is suspected once no slot is released for this long. */
export const STALL_TIMEOUT = 60_000;

export const DEADLOCK_REJECTION: Rejection = {
  reason:
    "it was chosen to end a deadlock, in which attempts on several keys held every maxConcurrent slot and waited for each other's",
  isDeadlock: true,
};

/** Returns a function that warns of a suspected deadlock, on its first call only. */
export function createStallLogger(): (key: string | undefined) => void {
  let hasLogged = false;
  return (key) => {
    if (hasLogged) return;
    hasLogged = true;
    const ofKey = key === undefined ? '' : ` of budgetKey ${escapeControls(describe(key))}`;
    console.warn(
      `backoff-runner: runs are queued, and no maxConcurrent slot${ofKey} has been released for ${STALL_TIMEOUT / 1_000} s. ` +
        'If the tasks await a run that began outside them, such as a shared login, they are deadlocked: ' +
        'give that run `budget: false` or another budgetKey.',
    );
  };
}

/** If `semaphore` is in a wait-for cycle, returns a run that is queued for it and whose rejection breaks one edge. */
export function findDeadlockVictim(semaphore: Semaphore, now: number): SlotWaiter | undefined {
  const findOldWaiter = (lease: SlotLease, awaited: Semaphore): SlotWaiter | undefined =>
    lease.findWaiter(awaited, ({ queuedAt }) => now - queuedAt >= DEADLOCK_TIMEOUT);
  const getAwaited = (lease: SlotLease): Semaphore[] =>
    lease.awaitedOwners.filter((awaited) => findOldWaiter(lease, awaited));

  // A semaphore is blocked if the holder of every slot waits for another that is blocked. This finds the largest such set.
  const blocked = findReachable(semaphore, getAwaited);
  const isBlocked = (lease: SlotLease): boolean =>
    !lease.findWaiter(lease.slot.owner) && getAwaited(lease).some((awaited) => blocked.has(awaited));
  for (let previousSize = 0; blocked.size !== previousSize;) {
    previousSize = blocked.size;
    for (const each of blocked)
      if (!each.isFull || !each.currentLeases.every(isBlocked)) blocked.delete(each);
  }
  if (!blocked.has(semaphore)) return undefined;

  const awaitedByIt = findReachable(semaphore, (lease) =>
    getAwaited(lease).filter((each) => blocked.has(each)),
  );
  const candidates = [...awaitedByIt]
    .flatMap((each) => each.currentLeases)
    .flatMap((lease) => findOldWaiter(lease, semaphore) ?? []);
  // The newest has the least work to repeat.
  return candidates.toSorted((a, b) => b.queuedAt - a.queuedAt)[0];
}

function findReachable(start: Semaphore, getAwaited: (lease: SlotLease) => Semaphore[]): Set<Semaphore> {
  const reachable = new Set([start]);
  for (const semaphore of reachable)
    for (const awaited of semaphore.currentLeases.flatMap(getAwaited)) reachable.add(awaited);
  return reachable;
}
