import { createPlainClient } from './clients.mjs';
import { measureScenario } from './run-scenario.mjs';

/** Percentages served within this many points of each other count as equal. */
export const SERVED_TOLERANCE = 0.5;

/** A scenario's limits are one implementation's results. This factor allows a redesign and still detects a regression. */
const COST_TOLERANCE_FACTOR = 1.5;

/** In percentage points. It allows for random variation among thousands of callers. */
const SERVED_TOLERANCE_POINTS = 0.5;

const getMinServed = (plain) => plain.served - SERVED_TOLERANCE;

/** Returns a scenario's limits with the tolerances applied. Without `served`, the result of plain back-off sets that limit. */
export function applyTolerance({ failed, p99, served, isExact }, plain) {
  if (isExact) return { failed, p99, served };
  return {
    failed: failed * COST_TOLERANCE_FACTOR,
    p99: p99 * COST_TOLERANCE_FACTOR,
    served: served === undefined ? getMinServed(plain) : served - SERVED_TOLERANCE_POINTS,
  };
}

/** Like `applyTolerance`, but runs plain back-off itself if its result is needed. */
export async function resolveLimits({ scenario, limits }) {
  return applyTolerance(
    limits,
    'served' in limits ? undefined : await measureScenario(scenario, createPlainClient),
  );
}

/** Returns the percentage of callers that a scenario requires to be served, without tolerance. */
export async function getServedTarget({ scenario, limits }) {
  return limits.served ?? getMinServed(await measureScenario(scenario, createPlainClient));
}

/** The names of the figures that are beyond their limit. */
export function getMisses(result, limits) {
  const isWithinLimit = {
    'failed calls': result.failed <= limits.failed,
    time: result.p99 <= limits.p99,
    'percentage served': result.served >= limits.served,
  };
  return Object.keys(isWithinLimit).filter((metric) => !isWithinLimit[metric]);
}
