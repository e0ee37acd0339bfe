import type { ErrorCategory } from '../../failure/error-category.js';

/** One attempt, as the adaptive limiter measures it. */
export interface Sample {
  /** Increases by one for each attempt that the key sends. */
  readonly sequenceNumber: number;
  readonly sentAt: number;
  /** The attempt's number in its run. A high number suggests that the request, not the service, is at fault. */
  readonly attempt: number;
}

/**
 * What an attempt shows about the service. `success` is any response from a working service, a 404 included.
 * `dropped` is a failure of the service or the network. `ignored` shows nothing, as after a cancellation.
 */
export type SampleOutcome = 'success' | 'dropped' | 'ignored';

/** How an attempt ended. */
export interface SampleResult {
  readonly outcome: SampleOutcome;
  /** The error category of a dropped sample. */
  readonly category?: ErrorCategory;
  /** The retry-after delay of a dropped sample, in milliseconds. */
  readonly retryAfter?: number;
}

export const SUCCESS: SampleResult = { outcome: 'success' };
export const IGNORED: SampleResult = { outcome: 'ignored' };

/** A success rate counts only first attempts, so that the retries of requests that always fail don't dominate it. */
export function isFirstAttempt({ attempt }: Sample): boolean {
  return attempt === 1;
}
