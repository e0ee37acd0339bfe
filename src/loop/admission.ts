// How a run acquires the permit for its next attempt.
import {
  type Limiter,
  type Permit,
  type PermitRequest,
  type Rejection,
  UNLIMITED_PERMIT,
} from './limiter.js';
import { StopRun } from './pause.js';
import { createRejectionError } from './refused-error.js';
import type { Run } from './run.js';

/** Returns `undefined` if the run must queue. */
export function tryAcquire(run: Run): Permit | undefined {
  const limiter = run.policy.budget;
  if (!limiter) return UNLIMITED_PERMIT;
  return (
    limiter.tryAcquire(createRequest(run)) ??
    (cannotWait(run, limiter) ? acquireWithoutQueueing(run, limiter) : undefined)
  );
}

/** Resolves with a permit, or with the `StopRun` that removed the run from the queue. */
export function waitForPermit(run: Run): Promise<Permit | StopRun> {
  const pause = run.pause ?? run.beginPause();
  return new Promise((resolve) => {
    const callback = (result: Permit | Rejection): unknown =>
      'reason' in result
        ? pause.interrupt(new StopRun('budget', createRejectionError(pause, result)))
        : resolve(result);
    pause.register(
      (run.policy.budget as Limiter).enqueue(createRequest(run, run.allSignals()), callback),
      resolve as (stop: unknown) => void,
    );
  });
}

/** Throws if the run was stopped while it was queued, unless `close()` interrupted the wait for a first attempt. */
export function confirmPermit(run: Run, result: Permit | StopRun): Permit {
  const permit = result instanceof StopRun ? undefined : result;
  try {
    run.throwIfStopped();
  } catch (stop) {
    permit?.cancel();
    throw stop;
  }
  return permit ?? acquireWithoutQueueing(run, run.policy.budget as Limiter);
}

function cannotWait({ policy, variant }: Run, limiter: Limiter): boolean {
  return policy.closer.closed || (!limiter.isCircuitOpen(policy) && (variant?.cannotWait?.() ?? false));
}

function acquireWithoutQueueing(run: Run, limiter: Limiter): Permit {
  const permit = limiter.acquireWithoutQueueing(createRequest(run));
  if (permit) return permit;
  throw new StopRun(run.policy.closer.closed ? 'closed' : 'budget', run.lastFailure?.error);
}

function createRequest(run: Run, signals: readonly AbortSignal[] = run.signals): PermitRequest {
  return {
    options: run.policy,
    runId: run.beganAtSequence,
    attempt: run.attempts + 1,
    timeLeft: run.clock?.timeLeft() ?? Infinity,
    signals,
    previous: run.lastPermit,
  };
}
