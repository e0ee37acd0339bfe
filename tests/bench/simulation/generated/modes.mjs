// Adapts the generated scenarios to each mode. It uses no randomness, so a scenario's number keeps its service.
import { FAN_OUT } from '../modes.mjs';
import { generateScenario } from './scenario.mjs';

const HEALTHY_INTERVALS_MS = [200, 1_000, 5_000];
const HEALTHY_TIMEOUTS_MS = [3_000, 10_000, undefined];
const HEALTHY_LATENCY_MS = 50;

/** Consecutive scenario numbers cycle through every combination of interval and timeout. */
function addHealthyEndpoint({ seconds }, number) {
  const intervalMs = HEALTHY_INTERVALS_MS[number % HEALTHY_INTERVALS_MS.length];
  const timeoutIndex = Math.floor(number / HEALTHY_INTERVALS_MS.length) % HEALTHY_TIMEOUTS_MS.length;
  return {
    healthyEndpoint: {
      callCount: Math.ceil((seconds * 1000) / intervalMs),
      intervalMs,
      latencyMs: HEALTHY_LATENCY_MS,
      totalTimeout: HEALTHY_TIMEOUTS_MS[timeoutIndex],
    },
  };
}

const hasDeadline = ({ deadline }) => deadline !== undefined;
const hasNoDeadline = (scenario) => !hasDeadline(scenario);

/**
 * For each mode: the scenarios that it applies to, and the parameters that it overrides. `affectsOnlyBudget` marks a
 * mode in which plain back-off has the same result as in the default mode.
 */
export const GENERATED_MODES = {
  signal: { appliesTo: hasDeadline },
  cancel: { appliesTo: hasNoDeadline, affectsOnlyBudget: true },
  shutdown: { appliesTo: hasNoDeadline, affectsOnlyBudget: true },
  mixed: { appliesTo: () => true, getOverrides: addHealthyEndpoint, affectsOnlyBudget: true },
  fanout: {
    appliesTo: () => true,
    // Fewer callers, so that the service gets the load that its limits were generated for.
    getOverrides: ({ pool }) => ({ samplingInterval: FAN_OUT, pool: pool && Math.ceil(pool / FAN_OUT) }),
  },
};

/** Restricts a range to the scenarios that `mode` applies to, for `measureGenerated`. */
export const selectMode = (range, mode) => ({
  ...range,
  mode,
  only: (number) => GENERATED_MODES[mode].appliesTo(generateScenario(number)),
});

/** Without a mode, the scenario is unchanged. */
export function generateScenarioInMode(number, mode) {
  const scenario = generateScenario(number);
  return { ...scenario, mode, ...GENERATED_MODES[mode]?.getOverrides?.(scenario, number) };
}
