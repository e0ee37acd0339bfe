// The clients that use this library. A client is one process's `(task) => promise`, created for one scenario.
import { BackOffRunner, ExponentialBackoffStrategy, RetryBudget } from 'backoff-runner';
import { MODES } from './modes.mjs';
import { isFailure, isPending } from './responses.mjs';

export function createScenarioRunner(scenario, strategy, budget = false) {
  return new BackOffRunner(strategy, {
    budget,
    totalTimeout: scenario.deadline,
    retryIf: scenario.retriesEveryError ? undefined : isFailure,
    retryIfResult: scenario.polls && isPending,
  });
}

function createOurClient(scenario, budget) {
  const strategy = new ExponentialBackoffStrategy(100, scenario.attempts ?? 11);
  // The mode decides how the deadline is passed.
  const runner = createScenarioRunner({ ...scenario, deadline: undefined }, strategy, budget);
  return MODES[scenario.mode ?? 'default'](runner, scenario);
}

export const createPlainClient = (scenario) => createOurClient(scenario, false);

/** The budget has no configured limit unless the scenario has `configuredLimits`. */
export const createBudgetClient = (scenario) =>
  createOurClient(scenario, new RetryBudget(scenario.configuredLimits));
