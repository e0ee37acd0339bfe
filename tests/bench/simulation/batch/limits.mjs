// The limits that `npm run simulate:check` applies to the rate-limited batches.
import { CONFIGURED, HEADERS } from './candidates.mjs';

/** The `timeRatio` of configured limits in version 0.4.0, which made no allowance for network jitter. */
const BASELINE_TIME_RATIOS = {
  'token bucket of 60 s, 1': 1.115,
  'token bucket of 60 s, 4': 1.122,
  'token bucket of 10 s, 1': 1.071,
  'token bucket of 10 s, 4': 1.328,
  'fixed window of 30 s, 1': 1.013,
  'fixed window of 30 s, 4': 1.012,
  'sliding window of 10 s, 1': 1.06,
  'sliding window of 10 s, 4': 1.105,
};

/** How much that allowance may add to the `timeRatio`. */
const TIME_RATIO_TOLERANCE = 0.05;

export const BATCH_LIMITS = {
  headers: {
    candidate: HEADERS,
    getLimits: ({ processCount }) =>
      processCount === 1
        ? { lostCount: 0, throttledCount: 40, timeRatio: 1.15 }
        : { lostCount: 20, throttledCount: 200, timeRatio: 1.2 },
  },
  configured: {
    candidate: CONFIGURED,
    getLimits: ({ name }) => ({
      lostCount: 0,
      throttledCount: 5,
      timeRatio: BASELINE_TIME_RATIOS[name] + TIME_RATIO_TOLERANCE,
    }),
  },
};

/** Returns the names of the metrics that are beyond their limit. */
export function getBatchMisses(result, limits) {
  const labels = { lostCount: 'calls lost', throttledCount: '429s', timeRatio: 'time' };
  return Object.keys(labels)
    .filter((metric) => !(result[metric] <= limits[metric]))
    .map((metric) => labels[metric]);
}
