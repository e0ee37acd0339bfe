import type { BackoffStrategy } from '../strategies/backoff-strategy.js';
import type { Cancellable } from '../time/timer.js';
import type { Outcome } from './outcome.js';

/** The options of a run that a limiter may read. */
export interface LimiterOptions {
  readonly strategy: BackoffStrategy;
  readonly budgetKey: string | undefined;
  readonly weight: number;
  readonly maxRetryAfter: number;
  readonly unref: boolean;
}

/** A run's request to make an attempt. */
export interface PermitRequest<P extends Permit = Permit> {
  readonly options: LimiterOptions;
  /** The same for each attempt of a run, and for no other run. */
  readonly runId: number;
  readonly attempt: number;
  /** The milliseconds until `totalTimeout` expires. */
  readonly timeLeft: number;
  /** The caller's signals, any of which may be a deadline too. */
  readonly signals: readonly AbortSignal[];
  /** The permit of the run's previous attempt, on which a limiter keeps its state for the run. */
  readonly previous: P | undefined;
}

/** Why a limiter rejected an attempt. */
export interface Rejection {
  /** A clause for the error's message, which names the option or the condition. */
  readonly reason: string;
  /** The run's last error would not show a deadlock, so the run rejects with `reason` even after an attempt. */
  readonly isDeadlock?: boolean;
}

/** The loop's view of a budget: it acquires a permit before each attempt, and completes it with the outcome. */
export interface Limiter {
  /** Returns a permit if the attempt may start now. */
  tryAcquire(request: PermitRequest): Permit | undefined;
  /**
   * Follows a `tryAcquire` that returned no permit. Calls `callback` once, possibly synchronously: with a permit or
   * a rejection. The run handles its own deadline and signals, and always cancels the result.
   */
  enqueue(request: PermitRequest, callback: (result: Permit | Rejection) => void): Cancellable | undefined;
  /** Replaces `enqueue` for a run that can't wait. The permit bypasses the adaptive limit, but no configured one. */
  acquireWithoutQueueing(request: PermitRequest): Permit | undefined;
  /** True while the limiter is an open circuit breaker. A failed run then gives up before its back-off delay. */
  isCircuitOpen(options: LimiterOptions): boolean;
}

/** Allows one attempt. The first call of `complete` or `cancel` ends it, and later calls have no effect. */
export interface Permit {
  /** Returns the function to call instead of `task`, which lets the limiter recognise nested runs. */
  wrapTask<Context, Result>(task: (context: Context) => Result): (context: Context) => Result;
  /** Releases the attempt's capacity as soon as its task has failed, as the filters may take a long time. */
  releaseLimits(): void;
  /**
   * @param isRetryable False if the run's filters rejected the failure.
   * @param retryAfter The failure's retry-after delay in milliseconds, or 0 if that exceeds `maxRetryAfter`.
   */
  complete(outcome: Outcome, isRetryable: boolean, retryAfter: number): void;
  /** Ends the permit with no outcome, as the attempt was not made or its caller aborted it. */
  cancel(): void;
}

/** The permit of a run that has no budget. */
export const UNLIMITED_PERMIT: Permit = {
  wrapTask: (task) => task,
  releaseLimits() {},
  complete() {},
  cancel() {},
};
