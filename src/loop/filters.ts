import { findNonRetryableReason } from '../failure/retryability.js';
import type { Failure } from './outcome.js';
import type { Pause } from './pause.js';

/**
 * Ends the run if `findNonRetryableReason` or a `retryIf` predicate rejects the failure. `Run.pauseAfter` has already
 * checked its mark. Returns a promise only if there is a `retryIf`.
 */
export function applyFilters(pause: Pause, failure: Failure): Promise<void> | undefined {
  if (failure.kind === 'rejected-result') return undefined;
  if (findNonRetryableReason(failure.classification, pause.policy)) throw pause.stop('not-retryable');
  return pause.policy.retryIf.length ? applyRetryIf(pause) : undefined;
}

async function applyRetryIf(pause: Pause): Promise<void> {
  const { policy, attempt, error } = pause;
  for (const retryIf of policy.retryIf) {
    pause.throwIfInterrupted();
    const result = retryIf(error, attempt);
    // A closed runner uses a result that is already settled, but doesn't wait for a pending one.
    // eslint-disable-next-line @typescript-eslint/await-thenable -- a plain value counts as ready
    const shouldRetry = policy.closer.closed ? Promise.race([result, true]) : result;
    if (!(await pause.race(shouldRetry))) throw pause.stop('not-retryable');
  }
}
