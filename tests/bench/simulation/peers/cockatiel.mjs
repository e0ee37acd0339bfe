import * as cockatiel from 'cockatiel';
import { getRetryAfterMs, isFailure, isPending } from '../responses.mjs';

const sampling = (threshold, duration, minimumRps) => () =>
  new cockatiel.SamplingBreaker({ threshold, duration, minimumRps });
const consecutive = (failures) => () => new cockatiel.ConsecutiveBreaker(failures);

const BREAKERS = {
  '80% of 2 s': sampling(0.8, 2_000, 10),
  '50% of 2 s': sampling(0.5, 2_000, 10),
  '90% of 1 s': sampling(0.9, 1_000, 10),
  '20% of 1 s': sampling(0.2, 1_000, 1),
  '2 in a row': consecutive(2),
  '5 in a row': consecutive(5),
  '20 in a row': consecutive(20),
  '50 in a row': consecutive(50),
};

export const choices = {
  breaker: [...Object.keys(BREAKERS), 'none'],
  bulkhead: ['none', 4, 10, 20, 50, 200, 1_000],
  maxAttempts: [30, 10, 100],
  maxDelay: [3_000, 1_000, 10_000, 30_000],
  initialDelay: [100, 30, 300, 1_000],
  halfOpenAfter: [1_000, 100, 300, 3_000],
};

/** Wraps a cockatiel back-off so that its delay is at least the retry-after delay. */
function addRetryAfter(backoff) {
  return {
    next(context) {
      const step = backoff.next(context);
      const duration = Math.max(step.duration, getRetryAfterMs(context.result.error));
      return { ...addRetryAfter(step), duration };
    },
  };
}

/** Outermost first: a timeout for the scenario's deadline, retries, a bulkhead that queues, and a breaker. */
function* createPolicies(
  { maxAttempts, initialDelay, maxDelay, bulkhead, breaker, halfOpenAfter },
  scenario,
) {
  const failures = cockatiel.handleWhen(isFailure);
  const backoff = addRetryAfter(new cockatiel.ExponentialBackoff({ initialDelay, maxDelay }));
  if (scenario.deadline) yield cockatiel.timeout(scenario.deadline, cockatiel.TimeoutStrategy.Aggressive);
  yield cockatiel.retry(failures.orWhenResult(isPending), { maxAttempts, backoff });
  if (bulkhead !== 'none') yield cockatiel.bulkhead(bulkhead, Infinity);
  if (breaker !== 'none')
    yield cockatiel.circuitBreaker(failures, { halfOpenAfter, breaker: BREAKERS[breaker]() });
}

function createPolicyClient(settings, scenario) {
  const policy = cockatiel.wrap(...createPolicies(settings, scenario));
  return (task) =>
    policy.execute(({ signal }) => {
      signal.throwIfAborted();
      return task();
    });
}

/** A bulkhead or a half-open breaker deadlocks when nested in itself, so an outer layer only retries. */
export function createClient(settings, scenario) {
  const outerLayer = createPolicyClient({ ...settings, bulkhead: 'none', breaker: 'none' }, scenario);
  return Object.assign(createPolicyClient(settings, scenario), { outerLayer });
}
