import { ErrorClassification } from '../failure/error-classification.js';
import { usesDefaultRule } from '../failure/retryability.js';
import { hadOneShotBody } from '../failure/sent-request.js';
import { getField } from '../failure/error-shape.js';
import {
  AttemptTimeoutError,
  PermanentError,
  RejectedResultError,
  TotalTimeoutError,
} from '../failure/errors.js';
import {
  currentSequence,
  findInnerRun,
  type NoRetryMark,
  findNoRetryMarkSince,
} from '../failure/give-ups.js';
import { createInertSignal } from '../cancellation/inert-signal.js';
import { withLazySignal } from '../cancellation/lazy-signal.js';
import { LinkedSignal } from '../cancellation/linked-signal.js';
import { Timer } from '../time/timer.js';
import type { Permit } from './limiter.js';
import type { AttemptContext, Policy } from './options.js';
import {
  AttemptInterrupted,
  type Failure,
  createFailure,
  isTimeoutKind,
  type Outcome,
  HEALTHY_IN_FLIGHT,
  type Success,
  type TimeoutKind,
} from './outcome.js';
import { hasTimeout, type RunClock, AttemptTimeout } from './timeouts.js';

/** One call of the task, with its signal, its timeout and its permit. It yields an outcome. */
export class Attempt {
  readonly context: AttemptContext;
  /** The attempt's own signal. It exists with a timeout, with several caller signals, and in `iterate`. */
  readonly link: LinkedSignal | undefined;
  readonly timeout: AttemptTimeout | undefined;
  /** The mark on the error that the task throws after its timeout has fired, if any. */
  lateNoRetryMark: NoRetryMark | undefined;
  readonly #policy: Policy;
  /** Cleared once the outcome has been reported to the limiter. */
  #permit: Permit | undefined;
  readonly #timeoutAdvice: string | undefined;
  #healthTimer: Timer | undefined;
  /** These sequence numbers distinguish runs that start or give up inside the task from earlier ones. */
  readonly #calledAtSequence = currentSequence();
  #returnedAtSequence = 0;

  constructor(
    policy: Policy,
    callerSignals: readonly AbortSignal[],
    attempt: number,
    permit: Permit,
    variant: { readonly needsOwnSignal?: boolean; readonly timeoutAdvice?: string | undefined } | undefined,
  ) {
    this.#policy = policy;
    this.#permit = permit;
    this.#timeoutAdvice = variant?.timeoutAdvice;
    if (hasTimeout(policy)) this.timeout = new AttemptTimeout(policy.attemptTimeout);
    if (variant?.needsOwnSignal || this.timeout || callerSignals.length > 1)
      this.link = new LinkedSignal(callerSignals, this.timeout);
    this.context = createContext(attempt, this.link, callerSignals[0]);
  }

  startTimers(clock: RunClock | undefined): void {
    const { resetAfter, attemptTimeout, budget } = this.#policy;
    const timeLeft = clock?.beginAttempt() ?? Infinity;
    this.timeout?.start(timeLeft);
    // A long-lived attempt reports success after `resetAfter`, unless `attemptTimeout` could still fail it.
    if (budget && resetAfter < Infinity && attemptTimeout === Infinity) {
      this.#healthTimer = new Timer(resetAfter, () => this.report(HEALTHY_IN_FLIGHT), true);
    }
  }

  /** Applies `retryIfResult` and the timeout to the task's result, and returns what the loop must await. */
  supervise<T>(result: T | PromiseLike<T>): T | PromiseLike<T> {
    this.#returnedAtSequence = currentSequence();
    assertNotObservable(result, 'The task');
    const checked = this.#policy.retryIfResult ? this.#checkResult(result) : result;
    return this.timeout ? this.#guard(this.timeout, checked) : checked;
  }

  succeeded<T>(value: T): Success<T> {
    this.timeout?.stop();
    return { kind: 'success', value };
  }

  /** `previous` is the failure before this attempt, if any. */
  failed(thrown: unknown, previous: Failure | undefined, hasSignal: boolean): Failure {
    this.timeout?.stop();
    this.#permit?.releaseLimits();
    if (thrown instanceof PermanentError)
      return { ...createFailure('permanent', thrown.cause), noRetryMark: 'permanent' };
    const { kind, error, classification } =
      thrown instanceof AttemptInterrupted ? thrown : new AttemptInterrupted('error', thrown);
    if (isTimeoutKind(kind)) return createFailure(kind, this.#abortWithTimeoutError(kind, previous));
    return {
      kind,
      error,
      classification: classification ?? new ErrorClassification(error, hasSignal),
      inner: findInnerRun(error, this.#calledAtSequence, this.#returnedAtSequence),
      noRetryMark: findNoRetryMarkSince(error, this.#calledAtSequence),
    };
  }

  /** Completes the permit with `outcome`, or cancels it if there is none. Only the first call has an effect. */
  report(outcome: Outcome | undefined, isRetryable: boolean = true, retryAfterDelay?: number): void {
    const permit = this.#permit;
    this.#permit = undefined;
    this.#healthTimer?.cancel();
    if (!outcome) return permit?.cancel();
    const { budget, retryAfter, maxRetryAfter } = this.#policy;
    // The user's `retryAfter` is not called for a failure that the filters rejected.
    if (permit && budget && !retryAfter && outcome.kind === 'error')
      retryAfterDelay ??= outcome.classification.retryAfter;
    // No run waits longer than `maxRetryAfter`, so a longer delay starts no cooldown.
    permit?.complete(
      outcome,
      isRetryable,
      retryAfterDelay && retryAfterDelay <= maxRetryAfter ? retryAfterDelay : 0,
    );
  }

  #guard<T>(timeout: AttemptTimeout, result: T | PromiseLike<T>): Promise<T> {
    return timeout.guard(result, (thrown) => {
      const lateFailure = this.failed(thrown, undefined, false);
      const sentStream = usesDefaultRule(this.#policy) && hadOneShotBody(lateFailure.error);
      this.lateNoRetryMark = lateFailure.noRetryMark ?? (sentStream ? 'used-stream' : undefined);
    });
  }

  /** The error is made here, not in the timer, so that its stack trace reaches the caller. */
  #abortWithTimeoutError(kind: TimeoutKind, previous: Failure | undefined): Error {
    const { attemptTimeout, totalTimeout } = this.#policy;
    const error =
      kind === 'timeout'
        ? new AttemptTimeoutError(attemptTimeout, this.#timeoutAdvice)
        : new TotalTimeoutError(totalTimeout, previous?.error);
    this.link?.abort(error);
    return error;
  }

  async #checkResult<T>(result: T | PromiseLike<T>): Promise<T> {
    const value = await result;
    const check = (): Promise<void> => checkResult(this.#policy, value, this.context.attempt);
    // `retryIfResult` is part of the attempt, so a run inside it is a nested run.
    if (!this.timeout?.hasFired) await (this.#permit?.wrapTask(check) ?? check)(undefined);
    return value;
  }
}

function createContext(
  attempt: number,
  link: LinkedSignal | undefined,
  callerSignal: AbortSignal | undefined,
): AttemptContext {
  if (link) return withLazySignal({ attempt, signal: () => link.signal });
  return callerSignal
    ? { attempt, signal: callerSignal }
    : withLazySignal({ attempt, signal: createInertSignal });
}

/** Rejects with an `AttemptInterrupted` if `retryIfResult` returns true or throws. */
export async function checkResult({ retryIfResult }: Policy, value: unknown, attempt: number): Promise<void> {
  try {
    if (!(await retryIfResult?.(value, attempt))) return;
  } catch (error) {
    throw new AttemptInterrupted('callback-failed', error);
  }
  throw new AttemptInterrupted('rejected-result', new RejectedResultError(value));
}

/** An Observable does nothing until it is subscribed to, so treating it as a result would report a false success. */
export function assertNotObservable(value: unknown, producer: string): void {
  if ((value as { then?: unknown } | undefined)?.then) return;
  if (typeof getField(value, 'subscribe') !== 'function' || typeof getField(value, 'pipe') !== 'function')
    return;
  const advice = 'Pipe it through withBackoff from backoff-runner/rxjs, or return firstValueFrom() of it';
  throw new PermanentError(new TypeError(`${producer} returned an Observable. ${advice}`));
}
