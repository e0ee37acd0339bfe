// Decides whether an error may be retried. Attempt counts, deadlines and the budget are checked later, by the loop.
import { isTransient } from './error-category.js';
import type { ErrorClassification } from './error-classification.js';
import type { NoRetryMark } from './give-ups.js';
import { hadOneShotBody } from './sent-request.js';

/** A class whose instances `retryOn` accepts. */
export type ErrorClass = abstract new (...args: never[]) => unknown;

/** How a caller adjusts the default rule, which is `{}`. A run's `Policy` is one of these. */
export interface RetryCriteria {
  /** Permits a retry while a call that timed out is still running. */
  readonly allowOverlap?: boolean;
  /** Excludes errors, and leaves the default rule in force for the others. */
  readonly neverRetry?: ((error: unknown) => boolean) | undefined;
  /** The error must match every entry. Any entry replaces the default rule. */
  readonly retryOn?: readonly (ErrorClass | readonly ErrorClass[])[];
  /** Any entry replaces the default rule. The caller evaluates these predicates afterwards, as they may be async. */
  readonly retryIf?: readonly unknown[];
  /** Retries only transient categories, and so not `client-error` or `unknown`. */
  readonly requireTransient?: boolean;
  /** Retries the category `cancelled` too. */
  readonly retryCancelled?: boolean;
  /** The caller creates the request body for each attempt, so a consumed stream doesn't prevent a retry. */
  readonly recreatesBody?: boolean;
}

export type NonRetryableReason =
  NoRetryMark | 'never-retry' | 'retry-on' | 'non-retryable' | 'cancelled' | 'not-transient';

/**
 * Returns why an error must not be retried, or `undefined` if it may be. The first check that fails decides.
 * @param mark What a `PermanentError`, a wrapped call or an inner run recorded on the error.
 */
export function findNonRetryableReason(
  classification: ErrorClassification,
  criteria: RetryCriteria = {},
  mark?: NoRetryMark,
): NonRetryableReason | undefined {
  const { error } = classification;
  // 1. A mark overrides every filter.
  if (isMarkEffective(mark, criteria)) return mark;

  // 2. The caller's filters.
  if (criteria.neverRetry?.(error)) return 'never-retry';
  if (criteria.retryOn?.some((classes) => !isInstanceOfAny(error, classes))) return 'retry-on';
  if (!usesDefaultRule(criteria)) return undefined;

  // 3. The default rule: the error category, and then whether the request body can be sent again.
  const { category } = classification;
  if (category === 'non-retryable') return category;
  if (category === 'cancelled' && !criteria.retryCancelled) return category;
  if (criteria.requireTransient && !isTransient(category)) return 'not-transient';
  return !criteria.recreatesBody && hadOneShotBody(error) ? 'used-stream' : undefined;
}

/** Whether `mark` prevents a retry. A run also checks this after its delay, during which a mark can appear. */
export function isMarkEffective(mark: NoRetryMark | undefined, criteria: RetryCriteria): boolean {
  if (mark === 'still-running') return !criteria.allowOverlap;
  if (mark === 'used-stream') return !criteria.recreatesBody;
  return mark === 'permanent';
}

export function usesDefaultRule({ retryOn, retryIf }: RetryCriteria): boolean {
  return !retryOn?.length && !retryIf?.length;
}

function isInstanceOfAny(error: unknown, classes: ErrorClass | readonly ErrorClass[]): boolean {
  return [classes].flat().some((errorClass) => error instanceof errorClass);
}
