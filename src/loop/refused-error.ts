import type { GiveUpReason } from '../failure/give-ups.js';
import type { Rejection } from './limiter.js';
import type { Policy } from './options.js';

const REASON_TEXTS: Partial<Record<GiveUpReason, string>> = {
  budget: 'a configured limit has no capacity, and the run cannot be queued, as a stream argument is flowing',
  deadline: 'totalTimeout expired while it was queued',
  closed: 'the runner was closed',
};

/** The error of a run that ended for `reason` before its first attempt. */
export function createRefusedError(policy: Policy, reason: GiveUpReason | Rejection): Error {
  const { RefusedError, name, budgetKey } = policy;
  const text = typeof reason === 'string' ? REASON_TEXTS[reason] : reason.reason;
  return new RefusedError({ runnerName: name, budgetKey, reason: text });
}

/** What a run rejects with when its limiter rejects the attempt after number `attempt`, which failed with `error`. */
export function createRejectionError(
  { policy, attempt, error }: { readonly policy: Policy; readonly attempt: number; readonly error: unknown },
  rejection: Rejection,
): unknown {
  if (!attempt) return createRefusedError(policy, rejection);
  if (!rejection.isDeadlock) return error;
  // Not a `BudgetRefusedError`, which promises that the task was never called.
  return new Error(`The retry budget rejected a retry: ${rejection.reason}`, { cause: error });
}
