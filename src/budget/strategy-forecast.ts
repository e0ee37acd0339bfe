import { usesDefaultBackOff } from '../loop/delay.js';
import type { BackoffStrategy } from '../strategies/backoff-strategy.js';
import type { ProbeCost } from './queue/run-queue.js';

/** The sampled delays are random, and those that the run would have used may have been longer. */
const JITTER_MARGIN = 1.25;
/** Later delays are assumed to equal the last sampled one. */
const MAX_SAMPLED_DELAYS = 50;
/** After a later attempt, the back-off delay is long enough for the run to miss the service's recovery. */
const MAX_LOW_COST_ATTEMPT = 4;

export function getProbeCost(strategy: BackoffStrategy, attempt: number): ProbeCost {
  // A subclass with a `backOff` of its own still has this limit.
  const { maxAttempts = Infinity } = strategy as { maxAttempts?: number };
  if (attempt >= maxAttempts) return 'last-attempt';
  return attempt > MAX_LOW_COST_ATTEMPT ? 'long-delay' : 'low';
}

/**
 * The milliseconds for which a run would continue with no budget, if `attempt` and every later attempt failed.
 * `undefined` if the strategy has its own `backOff`, as calling that could have side effects.
 */
export function estimateTimeToExhaustion(
  strategy: BackoffStrategy,
  attempt: number,
  failureDuration: number,
  retryAfter: number,
): number | undefined {
  if (!usesDefaultBackOff(strategy)) return undefined;
  const retries = strategy.maxAttempts - attempt;
  let total = 0;
  let cost = 0;
  let delay: number | undefined;
  let sampledCount = 0;
  try {
    for (; sampledCount < Math.min(retries, MAX_SAMPLED_DELAYS); sampledCount++) {
      delay = strategy.delayFor(attempt + sampledCount, delay);
      cost = failureDuration + Math.max(delay ?? 0, retryAfter);
      total += cost;
    }
  } catch {
    // The run gets the same error when it next requests a delay, and reports it.
    return undefined;
  }
  return (total + (retries - sampledCount) * cost) * JITTER_MARGIN;
}
