import { confirmPermit, tryAcquire, waitForPermit } from './admission.js';
import { getRetryAfterDelay, getStrategyDelay, resolveDelay } from './delay.js';
import { applyFilters } from './filters.js';
import type { Task } from './options.js';
import type { Outcome } from './outcome.js';
import type { Pause } from './pause.js';
import type { Run } from './run.js';

/**
 * The retry loop behind `run`, `wrap`, `iterate` and every integration. A step ends the run by throwing a `StopRun`. A
 * step that completes synchronously is not awaited.
 */
export async function retryLoop<T>(run: Run, task: Task<T>): Promise<T> {
  try {
    for (;;) {
      // Get a permit
      run.throwIfStopped();
      const permit = tryAcquire(run) ?? confirmPermit(run, await waitForPermit(run));

      // Call the task directly, as each intermediate frame adds to the cost of every error's stack trace
      const attempt = run.beginAttempt(permit);
      let outcome: Outcome<T>;
      try {
        outcome = attempt.succeeded(await attempt.supervise(permit.wrapTask(task)(attempt.context)));
      } catch (thrown) {
        outcome = attempt.failed(thrown, run.lastFailure, run.allSignals().length > 0);
      }
      if (outcome.kind === 'success') return run.succeed(attempt, outcome);

      // Decide whether the failure is retryable
      const pause = run.pauseAfter(attempt, outcome);
      const filtering = applyFilters(pause, outcome);
      if (filtering) await filtering;
      const retryAfterDelay = getRetryAfterDelay(pause.policy, outcome.classification);
      attempt.report(outcome, true, retryAfterDelay);

      // Choose the delay
      let decision = getStrategyDelay(pause, run.previousDelay);
      if ('then' in decision) decision = await decision;
      run.previousDelay = decision.delay;
      const delay = resolveDelay(pause, decision, retryAfterDelay);

      // Call the hooks, and wait
      if (pause.policy.onRetry.length) await callOnRetry(pause, delay);
      await run.wait(pause, delay);
      if (decision.finish) await decision.finish();
    }
  } catch (thrown) {
    throw run.giveUp(thrown);
  }
}

/** Calls the hooks sequentially. An error from a hook ends the run. */
async function callOnRetry(pause: Pause, delay: number): Promise<void> {
  const { policy, attempt, error } = pause;
  for (const onRetry of policy.onRetry) {
    pause.throwIfInterrupted();
    await pause.race(onRetry({ name: policy.name, attempt, error, delay }));
  }
}
