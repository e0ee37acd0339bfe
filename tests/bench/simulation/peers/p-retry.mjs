import pRetry from 'p-retry';
import { getRetryAfterMs, isFailure, isPending } from '../responses.mjs';
import { sleep } from '../virtual-time.mjs';

export const choices = {
  retries: [10, 5, 15, 30],
  minTimeout: [100, 30, 300, 1_000, 3_000, 10_000],
  factor: [2, 1, 1.3, 1.5, 3, 5],
  maxTimeout: [30_000, 3_000, 10_000, 120_000],
};

/** p-retry has no option for Retry-After, but it awaits this hook before its own delay. */
async function waitForRetryAfter({ error, retriesLeft, retryDelay }) {
  const extra = getRetryAfterMs(error) - retryDelay;
  if (retriesLeft > 0 && extra > 0) await sleep(extra);
}

async function rejectPending(task) {
  const value = await task();
  if (isPending(value)) throw new Error('Pending');
  return value;
}

export function createClient(settings, scenario) {
  const options = {
    ...settings,
    randomize: true,
    maxRetryTime: scenario.deadline,
    shouldRetry: ({ error }) => isFailure(error),
    onFailedAttempt: waitForRetryAfter,
  };
  return (task) => pRetry(() => rejectPending(task), options);
}
