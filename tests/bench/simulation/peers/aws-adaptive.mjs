// The rate limiter of the AWS SDK's adaptive mode, before each attempt of plain back-off. The SDK's retry quota
// is left out: it would drop most callers of these scenarios.
import { DefaultRateLimiter } from '@smithy/util-retry';
import { ExponentialBackoffStrategy } from 'backoff-runner';
import { createScenarioRunner } from '../clients.mjs';
import { isOverLimit } from '../responses.mjs';

export const choices = {
  attempts: [11, 5, 30],
  initialDelay: [100, 30, 300, 1_000],
  maxDelay: [30_000, 3_000, 10_000],
  beta: [0.7, 0.5, 0.9, 0.97],
  scaleConstant: [0.4, 0.1, 4, 40],
  minFillRate: [0.5, 5, 50],
  smooth: [0.8, 0.4],
};

/**
 * Every caller that waits in the limiter wakes for every token, which takes minutes of real time in the large scenarios.
 * So the requests are serialized, and a caller whose deadline has passed makes none.
 */
function serializeTokenRequests(limiter) {
  let last = Promise.resolve();
  return (signal) => (last = last.then(() => signal?.aborted || limiter.getSendToken()));
}

export function createClient({ attempts, initialDelay, maxDelay, ...limiterOptions }, scenario) {
  const limiter = new DefaultRateLimiter(limiterOptions);
  const sendToken = serializeTokenRequests(limiter);
  const runner = createScenarioRunner(
    scenario,
    new ExponentialBackoffStrategy(initialDelay, attempts, { maxDelay }),
  );

  async function attempt(task, context) {
    await sendToken(context.signal);
    context.signal?.throwIfAborted();
    try {
      const value = await task();
      limiter.updateClientSendingRate({});
      return value;
    } catch (error) {
      limiter.updateClientSendingRate({ errorType: isOverLimit(error) ? 'THROTTLING' : 'TRANSIENT' });
      throw error;
    }
  }
  return (task) => runner.run((context) => attempt(task, context));
}
