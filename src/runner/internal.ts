// The internal API of the runner, and the only path from the entry points to the loop.
import type { Policy, RunSetup } from '../loop/options.js';
import type { Rule } from '../validation/check.js';
import { BackOffRunner, SETUP } from './back-off-runner.js';

export { getRetryAfterDelay, getMinDelay } from '../loop/delay.js';
export { AttemptInterrupted } from '../loop/outcome.js';
export { assertNotObservable } from '../loop/attempt.js';
export { hasTimeout } from '../loop/timeouts.js';
export { StreamRun } from '../stream/stream-run.js';
export { withRetries } from './wrapped-call.js';

export const RUNNER: Rule = { accepts: 'a BackOffRunner', test: (value) => SETUP in Object(value) };

export function getSetup(runner: BackOffRunner): RunSetup {
  return runner[SETUP];
}

/** A runner with these fields of the policy replaced, where options could only add to them. It closes with `runner`. */
export function derive(runner: BackOffRunner, changes: Partial<Policy>): BackOffRunner {
  const { policy, signals } = runner[SETUP];
  return new BackOffRunner(policy.strategy, undefined, { policy: { ...policy, ...changes }, signals });
}
