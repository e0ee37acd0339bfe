import type { GiveUpReason } from '../failure/give-ups.js';

interface RunEvent {
  /** The `name` option. */
  readonly name: string | undefined;
  /** The latest attempt, counted from 1. It is 0 if the run ended before its first. */
  readonly attempt: number;
}

/** What `onRetry` receives. */
export interface RetryEvent extends RunEvent {
  /** What the attempt failed with. */
  readonly error: unknown;
  /** The delay that follows, in milliseconds. It excludes time in a budget's queue. */
  readonly delay: number;
}

/** What `onSuccess` receives. */
export interface SuccessEvent extends RunEvent {
  /** Milliseconds since the run began. */
  readonly elapsed: number;
}

/** What `onGiveUp` receives. */
export interface GiveUpEvent extends SuccessEvent {
  /** What the run rejects with. */
  readonly error: unknown;
  readonly reason: GiveUpReason;
}

/** Calls hooks whose failure must not change the outcome of the run. */
export function notify<Event>(hooks: readonly ((event: Event) => unknown)[], event: Event): void {
  for (const hook of hooks) {
    try {
      const result = hook(event);
      if (result) Promise.resolve(result).catch(reportFailure);
    } catch (error) {
      reportFailure(error);
    }
  }
}

function reportFailure(error: unknown): void {
  console.error('backoff-runner: a hook failed', error);
}
