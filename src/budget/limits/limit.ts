import type { Outcome } from '../../loop/outcome.js';

/** The capacity that one attempt needs. */
export interface Demand<Permit = unknown> {
  readonly weight: number;
  /** The attempt inside which the run began, if any. */
  readonly outer: Permit | undefined;
}

/** An attempt that asks for admission. */
export interface LimitRequest<Permit = unknown> extends Demand<Permit> {
  /** A limit that the user didn't configure lets the attempt pass rather than delay it by more milliseconds than this. */
  readonly maxAnnouncedDelay: number;
}

/** An admitted attempt. */
export interface LimitPermit extends Demand {
  /** Its task has been called. A permit may be cancelled before that. */
  readonly hasStarted: boolean;
}

/**
 * One limit of one key. An attempt is admitted only when all of the key's limits have capacity for it.
 * To add a kind of limit, implement this in a new file, and create it in `createLimits`.
 */
export interface Limit<Permit extends LimitPermit = LimitPermit> {
  /** 0 if there is capacity. Otherwise the milliseconds until there may be, or `Infinity` if that depends on a permit. */
  getDelay(request: LimitRequest<Permit>, now: number): number;
  /** Reserves capacity. Called only after `getDelay` has returned 0. */
  acquire(permit: Permit, now: number): void;
  /** The attempt's task has been called. */
  start?(permit: Permit, now: number): void;
  /** The attempt has ended, or was never started. Returns true if that may shorten a delay. */
  release(permit: Permit, now: number): boolean;
  /** How the attempt ended. This may come before or after `release`. */
  record?(permit: Permit, outcome: Outcome, now: number): void;
  /** True if replacing this limit with a new one would change nothing, so that its key may be evicted. */
  isIdle(now: number): boolean;
}
