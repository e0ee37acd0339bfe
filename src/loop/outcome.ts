import type { InnerRun, NoRetryMark } from '../failure/give-ups.js';
import { ErrorClassification } from '../failure/error-classification.js';

/** How one attempt ended. */
export type Outcome<T = unknown> = Success<T> | Failure;

export interface Success<T = unknown> {
  readonly kind: 'success';
  readonly value: T;
}

export interface Failure {
  readonly kind:
    /** The task threw `error`. */
    | 'error'
    /** The task threw a `PermanentError`, and `error` is its cause. */
    | 'permanent'
    /** `retryIfResult` rejected a value, and `error` is a `RejectedResultError`. */
    | 'rejected-result'
    /** `retryIfResult` threw `error`. */
    | 'callback-failed'
    | TimeoutKind;
  readonly error: unknown;
  readonly classification: ErrorClassification;
  /** The run inside the attempt that gave up with this error, if one did. */
  readonly inner?: InnerRun | undefined;
  /** Prevents this run and its outer runs from retrying, regardless of their filters. */
  readonly noRetryMark?: NoRetryMark | undefined;
}

export function createFailure(kind: Failure['kind'], error: unknown): Failure {
  return { kind, error, classification: new ErrorClassification(error) };
}

/** `attemptTimeout` expired, or `totalTimeout` did. */
export type TimeoutKind = 'timeout' | 'deadline';

export function isTimeoutKind(kind: Outcome['kind']): kind is TimeoutKind {
  return kind === 'timeout' || kind === 'deadline';
}

/** The outcome reported to the limiter for an attempt that is still in flight and has shown that the service is up. */
export const HEALTHY_IN_FLIGHT: Success = { kind: 'success', value: undefined };

/**
 * Thrown by a timeout, `retryIfResult` or the fetch to fail an attempt. It never reaches user code, even from a nested
 * run.
 */
export class AttemptInterrupted {
  constructor(
    readonly kind: Failure['kind'],
    readonly error?: unknown,
    readonly classification?: ErrorClassification,
  ) {}
}
