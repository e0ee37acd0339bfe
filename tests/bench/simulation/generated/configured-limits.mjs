// The generated scenarios whose limit a user could look up, and a budget that is configured with it.
import { createBudgetClient } from '../clients.mjs';
import { generateScenario } from './scenario.mjs';

export const CONFIGURED = 'the budget, with a configured limit';

const LIMITS_BY_FAILURE_KIND = {
  concurrencyLimit: ({ maxConcurrent }) => ({ maxConcurrent: maxConcurrent }),
  quota: ({ calls, windowSeconds }) => ({ maxRate: { calls, per: windowSeconds * 1000 } }),
  rateLimit({ perSecond, burst }) {
    const calls = Math.floor(burst);
    return { maxRate: { calls, per: Math.ceil((calls / perSecond) * 1000) } };
  },
};

/** One process, with a limit as its only failure mode. */
export function hasConfigurableLimit(number) {
  const { processes, failureModes } = generateScenario(number);
  return processes === 1 && failureModes.length === 1 && failureModes[0].kind in LIMITS_BY_FAILURE_KIND;
}

export function createConfiguredClient(scenario) {
  const [failureMode] = scenario.failureModes;
  return createBudgetClient({
    ...scenario,
    configuredLimits: LIMITS_BY_FAILURE_KIND[failureMode.kind](failureMode),
  });
}
