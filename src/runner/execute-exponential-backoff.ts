import { AttemptsExhaustedError } from '../failure/errors.js';
import type { Jitter } from '../jitter/jitter.js';
import { toJitter } from '../jitter/scattered-jitter.js';
import { createDefaultSetup, RUNNER_RULES, type Task, withOptions } from '../loop/options.js';
import { retryLoop } from '../loop/retry-loop.js';
import { Run, type RunVariant } from '../loop/run.js';
import {
  type ExponentialBackoffOptions,
  ExponentialBackoffStrategy,
} from '../strategies/exponential-backoff-strategy.js';
import { check, checkOptions, type Rules } from '../validation/check.js';
import * as rule from '../validation/rules.js';
import type { RunnerOptions } from './back-off-runner.js';

/** Shared with config. The other defaults are the strategy's own. */
export const DEFAULT_MAX_ATTEMPTS = 5;
export const DEFAULT_INITIAL_DELAY = 100;

/** The options of an exponential strategy and of a runner, in one object. */
export interface ExecuteOptions<T = unknown>
  extends Omit<RunnerOptions<T>, 'strategy'>, Omit<ExponentialBackoffOptions, 'jitter'> {
  /** The total number of calls, the first included. Default: 5. */
  maxAttempts?: number | undefined;
  /** The first delay, in milliseconds. Default: 100. */
  initialDelay?: number | undefined;
  /** A scatter range from 0 to 1, or a `Jitter`. Default: 0.25. */
  jitter?: number | Jitter | undefined;
}

export const EXECUTE_RULES: Rules<ExecuteOptions> = /* @__PURE__ */ Object.assign(
  {
    maxAttempts: rule.POSITIVE_LIMIT,
    initialDelay: rule.DELAY,
    factor: rule.FACTOR,
    maxDelay: rule.TIME_LIMIT,
    jitter: {
      accepts: 'a number from 0 to 1, or an object with a jitter method',
      test: (value: unknown) => rule.FRACTION.test(value) || rule.JITTER.test(value),
      numeric: true as const,
    },
  },
  /* @__PURE__ */ withoutStrategy(RUNNER_RULES),
);

/** `executeExponentialBackoff` creates its own strategy. */
function withoutStrategy({
  strategy: _strategy,
  ...rules
}: typeof RUNNER_RULES): Omit<typeof RUNNER_RULES, 'strategy'> {
  return rules;
}

/**
 * Retries a task with exponential back-off, in one call. Defaults: 5 attempts, from 100 ms, doubling, ±25% jitter,
 * and a cap of 30 s (or 30 × `initialDelay` where that is more).
 * When the attempts run out it rejects with `AttemptsExhaustedError`.
 */
export async function executeExponentialBackoff<T>(
  task: Task<T>,
  options: ExecuteOptions<NoInfer<T>> = {},
): Promise<T> {
  check('task', task, rule.FUNCTION);
  checkOptions(options, EXECUTE_RULES);
  const {
    maxAttempts = DEFAULT_MAX_ATTEMPTS,
    initialDelay = DEFAULT_INITIAL_DELAY,
    factor,
    maxDelay,
    jitter,
    ...runnerOptions
  } = options;
  const strategy = new ExponentialBackoffStrategy(initialDelay, maxAttempts, {
    factor,
    maxDelay,
    jitter: toJitter(jitter),
  });
  return await retryLoop(new Run(withOptions(createDefaultSetup(strategy), runnerOptions), ONE_CALL), task);
}

const ONE_CALL: RunVariant = {
  rejection: ({ reason, error }, attempts) =>
    reason === 'exhausted' ? new AttemptsExhaustedError(attempts, error) : error,
};
