/** Decides, after each failure, how long to wait or whether to give up. Holds no per-run state. */
export interface BackoffStrategy {
  /**
   * Call after attempt number `attempt` (counted from 1) has failed.
   * Waits, or rejects with that same `error` to give up.
   */
  backOff(attempt: number, error: unknown, context?: BackoffContext): Promise<void>;
}

/** The state of the run that a caller may pass to a strategy. Each defaults to none. */
export interface BackoffContext {
  /** Aborts the wait, which rejects with `signal.reason`. */
  signal?: AbortSignal | undefined;
  /** The delay that this strategy chose last in this run, in milliseconds. */
  previousDelay?: number | undefined;
  /** The minimum delay, such as a `Retry-After`, which `maxDelay` doesn't cap. The runner enforces it itself. */
  minDelay?: number | undefined;
  /** Replaces the built-in timer. */
  sleep?(this: void, delay: number): Promise<void>;
}

/** @internal Every `PermanentError`, so that a strategy can detect one without importing the class and its dependencies. */
export const permanentErrors = new WeakSet<object>();
