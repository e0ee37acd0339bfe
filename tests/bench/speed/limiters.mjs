// Each candidate is configured with the same limits. It is a `(task, weight) => promise` with five attempts, or undefined
// if it doesn't support those limits.
import { setImmediate as nextIteration, setTimeout as sleep } from 'node:timers/promises';
import { RetryBudget } from 'backoff-runner';
import { createRunner } from 'backoff-runner/config';
import Bottleneck from 'bottleneck';
import PQueue from 'p-queue';
import pRetry from 'p-retry';
import pThrottle from 'p-throttle';
import { createOurRunner } from './libraries.mjs';
import { defineModelBatch } from './model-batch.mjs';

const createRunnerClient = (runner) => (task, weight) => runner.run(task, weight && { weight });
const addRetries = (schedule) => (task, weight) =>
  pRetry(() => schedule(task, weight), { retries: 4, minTimeout: 100, randomize: true });

const reservoir = (amount, per) => ({
  reservoir: amount,
  reservoirRefreshAmount: amount,
  reservoirRefreshInterval: per,
});

export const CANDIDATES = {
  'the budget': (limits) => createRunnerClient(createOurRunner(100, { budget: new RetryBudget(limits) })),
  /** It ignores the configured limits. `maxConcurrent` bounds the requests that are sent before the first response. */
  'the budget, `rateLimitHeaders`'(_limits, { hasOpenAiHeaders }) {
    if (!hasOpenAiHeaders) return undefined;
    const budget = new RetryBudget({ rateLimitHeaders: true, maxConcurrent: 50 });
    return createRunnerClient(createOurRunner(100, { budget }));
  },
  'the budget, through config': (limits) => createRunnerClient(createRunner({ budget: limits })),
  async 'the budget, through Nest'(limits) {
    const [{ Test }, { BackoffModule, getBackOffRunnerToken }] = await Promise.all([
      import('@nestjs/testing'),
      import('backoff-runner/nestjs'),
    ]);
    const module = await Test.createTestingModule({
      imports: [BackoffModule.register({ budget: limits })],
    }).compile();
    return createRunnerClient(module.get(getBackOffRunnerToken()));
  },
  'p-retry with p-queue'({ maxConcurrent = Infinity, maxRate, maxWeight }) {
    if (maxWeight) return undefined;
    const window = maxRate && { intervalCap: maxRate.calls, interval: maxRate.per };
    const queue = new PQueue({ concurrency: maxConcurrent, ...window });
    return addRetries((task) => queue.add(task));
  },
  'p-retry with Bottleneck'({ maxConcurrent, maxRate, maxWeight }) {
    const byCalls = new Bottleneck({ maxConcurrent, ...(maxRate && reservoir(maxRate.calls, maxRate.per)) });
    if (!maxWeight) return addRetries((task) => byCalls.schedule(task));
    // `chain` would pass the weight on to the limit on calls.
    const byWeight = new Bottleneck(reservoir(maxWeight.weight, maxWeight.per));
    return addRetries((task, weight) => byCalls.schedule(() => byWeight.schedule({ weight }, task)));
  },
  'p-retry with p-throttle'({ maxConcurrent, maxRate, maxWeight }) {
    if (maxConcurrent) return undefined;
    const throttle = (limit, interval, weight) => pThrottle({ limit, interval, weight, strict: true });
    const byCalls = throttle(maxRate.calls, maxRate.per);
    const call = (task) => task();
    if (!maxWeight) return addRetries(byCalls(call));
    const byWeight = throttle(maxWeight.weight, maxWeight.per, (_task, weight) => weight);
    return addRetries(byCalls(byWeight(call)));
  },
};

/** The service rejects a call with 429 if `isOverLimit`, and otherwise responds when `work` has completed. */
function createLimitedService(isOverLimit, work) {
  let inFlightCount = 0;
  const self = {
    throttled: 0,
    async call() {
      if (isOverLimit(inFlightCount))
        throw Object.assign(new Error('Too many requests'), { status: 429, count: ++self.throttled });
      inFlightCount++;
      await work();
      inFlightCount--;
    },
  };
  return self;
}

/** Its windows begin with the first call. */
function createQuotaCheck({ calls, per }) {
  const used = [];
  let firstAt;
  return () => {
    const window = Math.floor((performance.now() - (firstAt ??= performance.now())) / per);
    used[window] = (used[window] ?? 0) + 1;
    return used[window] > calls;
  };
}

const RATE = { calls: 300, per: 1_000 };
const defineConcurrencyWorkload = (calls) => ({
  calls,
  limits: { maxConcurrent: 20 },
  createService: () => createLimitedService((inFlightCount) => inFlightCount >= 20, nextIteration),
});

export const LIMIT_WORKLOADS = {
  '1,000 calls at 300 a second': {
    calls: 1_000,
    limits: { maxRate: RATE },
    rounds: 1,
    createService: () => createLimitedService(createQuotaCheck(RATE), () => sleep(20)),
  },
  '1,000 calls, 20 at a time': defineConcurrencyWorkload(1_000),
  '100,000 calls, 20 at a time': defineConcurrencyWorkload(100_000),
  '1,000 openai calls, by tokens': defineModelBatch('sliding window'),
  'the same, on token buckets': defineModelBatch('token bucket'),
};
