import { BudgetRefusedError } from '../failure/errors.js';
import { isTimeoutKind, type Outcome } from '../loop/outcome.js';
import { IGNORED, type SampleResult, SUCCESS } from './adaptive/sample.js';

/** Maps the outcome of an attempt to what it shows about the service, which is independent of whether its run retries. */
export function getSampleResult(
  outcome: Outcome,
  isRetryable: boolean,
  retryAfter: number = 0,
): SampleResult {
  if (outcome.kind === 'success' || outcome.kind === 'callback-failed') return SUCCESS;
  const category = isTimeoutKind(outcome.kind) ? 'timeout' : outcome.classification.category;
  if (category === 'cancelled' || outcome.error instanceof BudgetRefusedError) return IGNORED;
  if (category === 'non-retryable' || category === 'retry-advised' || category === 'client-error')
    return SUCCESS;
  // An unrecognised error counts against the service only if the run's filters would retry it.
  const isUnrecognised = category === 'unknown' || category === 'transient';
  if (isUnrecognised && !(isRetryable && outcome.kind === 'error')) return SUCCESS;
  return { outcome: 'dropped', category, retryAfter };
}
