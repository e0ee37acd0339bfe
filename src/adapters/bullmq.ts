import { getField } from '../failure/error-shape.js';
import { PermanentError } from '../failure/errors.js';
import { findNoRetryMark, type NoRetryMark } from '../failure/give-ups.js';
import { ErrorClassification } from '../failure/error-classification.js';
import { findNonRetryableReason, type RetryCriteria } from '../failure/retryability.js';
import { getRetryAfterDelay, getMinDelay } from '../runner/internal.js';
import type { AbstractBackoffStrategy } from '../strategies/abstract-backoff-strategy.js';
import { checkOptions, type Rules } from '../validation/check.js';
import { BOOLEAN, FUNCTION } from '../validation/rules.js';
import { checkStrategy } from './check-strategy.js';

/** Which failures of a job are retried, and how soon. */
export interface BullmqBackoffOptions {
  /** Only errors that pass this predicate are retried. Default: all but non-retryable errors, such as a 400. */
  retryIf?: ((error: unknown, attempt: number) => boolean) | undefined;
  /** Returns a failure's retry-after delay in milliseconds, which has no upper limit here. Default: `retryAfterOf`. */
  retryAfter?: ((error: unknown) => number | undefined) | undefined;
  /** Allows a retry while a wrapped call that timed out inside the job is still running. Default: false. */
  allowOverlap?: boolean | undefined;
}

interface Job {
  /** When the attempt began, in whole milliseconds since 1970. */
  readonly processedOn?: number | undefined;
}

const RULES: Rules<BullmqBackoffOptions> = { retryIf: FUNCTION, retryAfter: FUNCTION, allowOverlap: BOOLEAN };

const GIVE_UP = -1;
/** Job options are stored as JSON, which has no `Infinity`. */
const MAX_JOB_ATTEMPTS = 2 ** 31 - 1;

/**
 * For a BullMQ worker's `settings.backoffStrategy`. Honours retry-after delays. Gives up when the strategy does, on a
 * non-retryable error, and on a `PermanentError`, including one that ended a run inside the job.
 */
export function bullmqBackoff(
  strategy: AbstractBackoffStrategy,
  options: BullmqBackoffOptions = {},
): (attemptsMade: number, type?: string, error?: Error, job?: object) => number {
  checkStrategy(strategy);
  checkOptions(options, RULES);
  const { retryIf, retryAfter, allowOverlap = false } = options;
  const limits = { retryAfter, maxRetryAfter: Infinity };
  const criteria: RetryCriteria = {
    allowOverlap,
    retryIf: retryIf ? [retryIf] : [],
    // A worker that stops cancels its jobs, so that another worker can process them.
    retryCancelled: true,
    // Each attempt of a job starts from the job's data.
    recreatesBody: true,
  };

  return (attemptsMade, _type, error, job) => {
    const classification = new ErrorClassification(error);
    if (findNonRetryableReason(classification, criteria, findJobMark(error, job))) return GIVE_UP;
    if (retryIf && !callOrFallBack('retryIf', () => retryIf(error, attemptsMade), true)) return GIVE_UP;
    const delay = callOrFallBack('the strategy', () => strategy.delayFor(attemptsMade), undefined);
    if (delay === undefined) return GIVE_UP;
    const minDelay = callOrFallBack(
      'retryAfter',
      () => getMinDelay(limits, getRetryAfterDelay(limits, classification)),
      0,
    );
    return minDelay === undefined ? GIVE_UP : Math.max(delay, minDelay);
  };
}

/**
 * For a queue's `defaultJobOptions`, or the `opts` of a job in a flow. Without these, BullMQ never calls
 * `backoffStrategy`.
 */
export function bullmqJobOptions(strategy: AbstractBackoffStrategy): {
  attempts: number;
  backoff: { type: string };
} {
  checkStrategy(strategy);
  return { attempts: Math.min(strategy.maxAttempts, MAX_JOB_ATTEMPTS), backoff: { type: 'custom' } };
}

/** The mark that was recorded on `error` during the job's current attempt. */
function findJobMark(error: unknown, job: Job | undefined): NoRetryMark | undefined {
  // The error of a sandboxed processor arrives as a copy, which keeps only its name.
  if (error instanceof PermanentError || getField(error, 'name') === 'PermanentError') return 'permanent';
  return findNoRetryMark(error, ({ date }) => date >= (job?.processedOn ?? 0));
}

/** If its back-off throws, BullMQ leaves the job active and records no failure. */
function callOrFallBack<T>(callbackName: string, callback: () => T, fallback: T): T {
  try {
    return callback();
  } catch (thrown) {
    // Log only the stack, as the cause may be the job's error, which can contain credentials.
    console.error(`backoff-runner: ${callbackName} failed in bullmqBackoff`, getField(thrown, 'stack'));
    return fallback;
  }
}
