import { LinkedSignal } from '../../cancellation/linked-signal.js';
import { getField } from '../../failure/error-shape.js';

/** When a budget first saw a signal, and on which run. */
interface SignalRecord {
  readonly firstSeenAt: number;
  readonly runId: number;
  isShared: boolean;
  /** Its lifetime has been added to a history. */
  isRecorded: boolean;
}

/** The milliseconds from `firstSeenAt` to a signal's abort. */
interface Lifetime {
  readonly duration: number;
  readonly abortedAt: number;
  /** The abort's reason was a `TimeoutError`, as that of `AbortSignal.timeout` is. */
  readonly isTimeout: boolean;
}

/**
 * What an estimate may rest on: earlier signals that timed out, those that were aborted for any reason, or also
 * `ASSUMED_LIFETIME` where none has been aborted.
 */
export type Basis = 'timeouts' | 'aborts' | 'assumption';

// Durations are in milliseconds.
/** The lifetime that is assumed for an unshared signal. */
const ASSUMED_LIFETIME = 3_000;
/** How long a recorded lifetime is used. */
const LIFETIME_TTL = 60_000;

const signalRecords = /* @__PURE__ */ new WeakMap<AbortSignal, SignalRecord>();

/** An attempt's signal needs no record, as its `LinkedSignal` exposes its timeout and its sources. */
export function registerSignals(signals: readonly AbortSignal[], runId: number, now: number): void {
  for (const signal of signals) {
    const link = LinkedSignal.of(signal);
    const record = signalRecords.get(signal);
    if (link) registerSignals(link.sources, runId, now);
    else if (record) record.isShared ||= record.runId !== runId;
    else signalRecords.set(signal, { firstSeenAt: now, runId, isShared: false, isRecorded: false });
  }
}

/** When the first timeout of an outer attempt will abort one of these signals, or `Infinity`. */
export function getKnownDeadline(signals: readonly AbortSignal[]): number {
  return signals.reduce((first, signal) => {
    const link = LinkedSignal.of(signal);
    return link ? Math.min(first, link.timeout?.dueAt ?? Infinity, getKnownDeadline(link.sources)) : first;
  }, Infinity);
}

/** The recent lifetimes of either shared or unshared signals. */
class LifetimeHistory {
  #latest: Lifetime | undefined;
  #longest: Lifetime | undefined;

  add(lifetime: Lifetime): void {
    this.#latest = lifetime;
    const longest = this.#longest;
    if (!isUnexpired(longest, lifetime.abortedAt) || lifetime.duration >= longest.duration)
      this.#longest = lifetime;
  }

  /** The latest and the longest lifetime, in that order. */
  getUnexpired(now: number): Lifetime[] {
    return [this.#latest, this.#longest].filter((lifetime) => isUnexpired(lifetime, now));
  }
}

function isUnexpired(lifetime: Lifetime | undefined, now: number): lifetime is Lifetime {
  return lifetime !== undefined && now - lifetime.abortedAt < LIFETIME_TTL;
}

/**
 * An `AbortSignal` doesn't expose its deadline, so this estimates one from earlier aborts. Signals that several runs
 * share have a separate history, so that a shutdown signal is not mistaken for a request's deadline.
 */
export class DeadlineEstimator {
  readonly #exclusiveHistory = new LifetimeHistory();
  readonly #sharedHistory = new LifetimeHistory();

  /** Call when a run with these signals leaves the queue or ends an attempt. */
  recordAborts(signals: readonly AbortSignal[], now: number): void {
    for (const signal of signals) {
      if (!signal.aborted) continue;
      this.recordAborts(LinkedSignal.of(signal)?.sources ?? [], now);
      const record = signalRecords.get(signal);
      if (!record || record.isRecorded) continue;
      record.isRecorded = true;
      const isTimeout = getField(signal.reason, 'name') === 'TimeoutError';
      this.#getHistory(record).add({ duration: now - record.firstSeenAt, abortedAt: now, isTimeout });
    }
  }

  /** When the first caller's signal among or behind `signals` is likely to be aborted, or `Infinity`. */
  estimateDeadline(signals: readonly AbortSignal[], basis: Basis, now: number): number {
    return signals.reduce((first, signal) => Math.min(first, this.#estimate(signal, basis, now)), Infinity);
  }

  /** A signal that has outlived every recent lifetime has no deadline. */
  #estimate(signal: AbortSignal, basis: Basis, now: number): number {
    const link = LinkedSignal.of(signal);
    if (link) return this.estimateDeadline(link.sources, basis, now);
    const record = signalRecords.get(signal)!;
    const lifetimes = this.#getHistory(record).getUnexpired(now);
    const durations = lifetimes
      .filter(({ isTimeout }) => isTimeout || basis !== 'timeouts')
      .map(({ duration }) => duration);
    if (basis === 'assumption' && !lifetimes.length && !record.isShared) durations.push(ASSUMED_LIFETIME);
    return (
      record.firstSeenAt + (durations.find((duration) => duration >= now - record.firstSeenAt) ?? Infinity)
    );
  }

  #getHistory({ isShared }: SignalRecord): LifetimeHistory {
    return isShared ? this.#sharedHistory : this.#exclusiveHistory;
  }
}
