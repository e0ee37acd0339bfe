import { getField } from '../failure/error-shape.js';
import { type GiveUpReason, nextSequence, type NoRetryMark, recordGiveUp } from '../failure/give-ups.js';
import { cancelWebBody, destroyNodeBody } from '../failure/response-body.js';
import { isMarkEffective } from '../failure/retryability.js';
import { findAborted } from '../cancellation/abort-listeners.js';
import { now } from '../time/clock.js';
import { Attempt } from './attempt.js';
import type { Permit } from './limiter.js';
import { notify } from './hooks.js';
import type { Policy, RunSetup } from './options.js';
import { type Failure, createFailure, HEALTHY_IN_FLIGHT, type Success } from './outcome.js';
import { Pause, StopRun } from './pause.js';
import { createRefusedError } from './refused-error.js';
import { needsClock, RunClock } from './timeouts.js';

/** All that `wrap`, the streams and the one-call form do differently from `run`. */
export interface RunVariant {
  readonly needsOwnSignal?: boolean;
  /** Added to the message of an attempt's timeout. */
  readonly timeoutAdvice?: string | undefined;
  /** Called just before the task. */
  onAttempt?(attempt: Attempt): void;
  /** Called after each failure, and before a first attempt is queued. */
  onPause?(pause: Pause): void;
  /** The caller's signals that are not in the options. Finding them may be expensive. */
  signals?(): readonly AbortSignal[];
  /** True if queueing would lose data, as from a flowing stream. */
  cannotWait?(): boolean;
  /** Returns the effective mark, given the one that the run `found`. */
  noRetryMark?(failure: Failure, found: NoRetryMark | undefined): NoRetryMark | undefined;
  /** What the run rejects with, in place of `stop.error`. */
  rejection?(stop: StopRun, attempts: number): unknown;
}

/** The state of one run. The methods are in the order in which the loop calls them. */
export class Run {
  attempts = 0;
  lastFailure: Failure | undefined;
  previousDelay: number | undefined;
  /** Set only with a deadline, `resetAfter`, or a hook that receives the elapsed time. */
  readonly clock: RunClock | undefined;
  readonly policy: Policy;
  readonly signals: readonly AbortSignal[];
  readonly beganAtSequence = nextSequence();
  #lastAttempt: Attempt | undefined;
  lastPermit: Permit | undefined;
  /** Set between two attempts, and while the first is queued. */
  pause: Pause | undefined;
  #waitCount = 0;
  #failingSince: number | undefined;
  #errorIsReused: boolean | undefined;
  #cancellation: GiveUpReason | undefined;

  constructor(
    { policy, signals }: RunSetup,
    readonly variant?: RunVariant,
  ) {
    this.policy = policy;
    this.signals = signals;
    if (needsClock(policy)) this.clock = new RunClock(policy);
  }

  throwIfStopped(): void {
    this.#throwIfCancelled();
    if (this.pause) this.#throwIfRetryRuledOut(this.pause);
  }

  beginAttempt(permit: Permit): Attempt {
    if (this.pause) this.#endPause(this.pause);
    const attempt = new Attempt(this.policy, this.signals, ++this.attempts, permit, this.variant);
    if (this.clock || attempt.timeout) attempt.startTimers(this.clock);
    this.#lastAttempt = attempt;
    this.lastPermit = permit;
    this.variant?.onAttempt?.(attempt);
    return attempt;
  }

  succeed<T>(attempt: Attempt, success: Success<T>): T {
    attempt.report(success);
    // The caller's abort must still reach what the attempt returned or left running.
    attempt.link?.retainWeakly(success.value);
    if (this.clock) this.#notifySuccess(this.clock);
    return success.value;
  }

  allSignals(): readonly AbortSignal[] {
    const others = this.variant?.signals?.();
    return others?.length ? [...this.signals, ...others] : this.signals;
  }

  /** Records a failure, and ends the run for an abort, the deadline, a failed callback or a no-retry mark. */
  pauseAfter(attempt: Attempt, failure: Failure): Pause {
    const { kind, error, inner } = failure;
    if (this.clock?.wasHealthy(failure)) {
      attempt.report(HEALTHY_IN_FLIGHT);
      this.resetAttempts();
    }
    // Inherit these from an inner run, and keep them for an outer run.
    if (inner?.family === this.policy.closer.root) this.attempts += inner.retries;
    this.#errorIsReused = inner?.errorIsReused ?? error === this.lastFailure?.error;
    this.#failingSince ??= inner?.failingSince ?? now();
    this.lastFailure = failure;

    const pause = this.beginPause();
    this.#throwIfCancelled();
    pause.throwIfInterrupted();
    if (kind === 'deadline' || kind === 'callback-failed') throw pause.stop(kind);
    if (this.#findNoRetryMark()) throw pause.stop('not-retryable');
    return pause;
  }

  wait(pause: Pause, delay: number): Promise<void> {
    // Check the deadline again, as the hooks may have been slow.
    pause.ensureTimeFor(delay);
    destroyNodeBody(pause.error);
    this.lastFailure?.classification.releaseAttributes();
    return pause.sleep(delay, ++this.#waitCount, this.policy.unref);
  }

  /** Ends the run, given what a step threw. Returns what the run rejects with. */
  giveUp(thrown: unknown): unknown {
    const { onGiveUp, name, closer } = this.policy;
    const { attempts, beganAtSequence } = this;
    const stop = this.#selectStop(thrown);
    const { reason, error } = stop;
    // The outcome is still unreported if the run stopped before its filters accepted the failure.
    const retryable = reason !== 'not-retryable';
    this.#lastAttempt?.report(reason === 'aborted' ? getAbortFailure(error) : this.lastFailure, retryable);
    this.#lastAttempt?.link?.retainWeakly();

    const rejection = this.variant?.rejection ? this.variant.rejection(stop, attempts) : error;
    const record = {
      name,
      attempts,
      reason,
      family: closer.root,
      beganAtSequence,
      failingSince: this.#failingSince ?? 0,
      errorIsReused: this.#errorIsReused ?? false,
    };
    recordGiveUp(rejection, record, this.#findNoRetryMark());
    if (this.clock)
      notify(onGiveUp, { name, attempt: attempts, elapsed: this.clock.elapsed(), error, reason });
    return rejection;
  }

  /** Makes the current attempt count as the first, and restarts the deadline. */
  resetAttempts(): void {
    this.attempts = 1;
    this.previousDelay = this.lastPermit = this.#failingSince = undefined;
    this.clock?.restartDeadline();
  }

  /** Called when a stream's consumer stops. A delay ends immediately, and an attempt in flight is not retried. */
  cancel(reason: GiveUpReason): void {
    this.#cancellation = reason;
    this.pause?.stop(reason);
  }

  beginPause(): Pause {
    this.pause = new Pause(this.policy, this.attempts, this.lastFailure?.error, this.signals, this.clock);
    this.variant?.onPause?.(this.pause);
    return this.pause;
  }

  #notifySuccess(clock: RunClock): void {
    const { onSuccess, name } = this.policy;
    if (onSuccess.length) notify(onSuccess, { name, attempt: this.attempts, elapsed: clock.elapsed() });
  }

  #endPause(pause: Pause): void {
    pause.release();
    this.pause = undefined;
    // The failed attempt may have left work running, and a response unread.
    cancelWebBody(pause.error);
    this.#lastAttempt?.link?.abort();
  }

  #findNoRetryMark(): NoRetryMark | undefined {
    const failure = this.lastFailure;
    if (!failure) return undefined;
    const marked = failure.noRetryMark ?? this.#lastAttempt?.lateNoRetryMark;
    const found = isMarkEffective(marked, this.policy) ? marked : undefined;
    return this.variant?.noRetryMark?.(failure, found) ?? found;
  }

  #throwIfCancelled(): void {
    const aborted = findAborted(this.signals);
    if (aborted) throw new StopRun('aborted', aborted.reason);
    if (this.#cancellation) throw new StopRun(this.#cancellation, this.lastFailure?.error);
  }

  /** During a pause, a stream argument may have been read, the runner closed or the deadline reached. */
  #throwIfRetryRuledOut(pause: Pause): void {
    if (this.#findNoRetryMark()) throw pause.stop('not-retryable');
    if (!this.policy.closer.closed) return pause.ensureTimeFor(0);
    const stop = pause.stop('closed');
    // A closed runner's runs still get their one attempt, unless something else had stopped them first.
    if (this.attempts || stop.reason !== 'closed') throw stop;
  }

  /** An abort takes precedence. Otherwise the first reason to stop applies. */
  #selectStop(thrown: unknown): StopRun {
    const stop = this.pause?.interrupt(thrown) ?? StopRun.from(thrown);
    const aborted = findAborted(this.signals);
    if (aborted) return new StopRun('aborted', aborted.reason);
    // A run that ended in the queue before any attempt has no error yet.
    return this.attempts || stop.error
      ? stop
      : new StopRun(stop.reason, createRefusedError(this.policy, stop.reason));
  }
}

/** An abort is a failure of the service only if its reason is the caller's own timeout. */
function getAbortFailure(reason: unknown): Failure | undefined {
  return getField(reason, 'name') === 'TimeoutError' ? createFailure('deadline', reason) : undefined;
}
