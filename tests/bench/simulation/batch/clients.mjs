// The clients of a batch. Each is one process's `(weight) => promise`, with the same attempts and concurrency.
import { BackOffRunner, ExponentialBackoffStrategy, RetryBudget } from 'backoff-runner';
import Bottleneck from 'bottleneck';
import OpenAI from 'openai';
import PQueue from 'p-queue';
import * as awsAdaptive from '../peers/aws-adaptive.mjs';
import * as pRetry from '../peers/p-retry.mjs';
import { MAX_ATTEMPTS } from './batches.mjs';

/** How often Bottleneck checks its reservoir. */
const BOTTLENECK_HEARTBEAT_MS = 250;

async function sendOrThrow(sendRequest, weight) {
  const response = await sendRequest(weight);
  if (response.status === 200) return response;
  throw Object.assign(new Error('Too Many Requests'), response);
}

/** Returns one process's equal share of the server's limits, as options of a budget. */
export function getConfiguredLimits({ server: { calls, tokens, windowMs }, processCount }) {
  return {
    maxRate: { calls: calls / processCount, per: windowMs },
    maxWeight: tokens && { weight: tokens / processCount, per: windowMs },
  };
}

export function createBudgetClient(options, { maxConcurrent }, sendRequest) {
  const budget = new RetryBudget({ ...options, maxConcurrent });
  const runner = new BackOffRunner(new ExponentialBackoffStrategy(100, MAX_ATTEMPTS), { budget });
  return (weight) => runner.run(() => sendOrThrow(sendRequest, weight), { weight });
}

/** With `holdsSlot`, a call keeps its p-queue slot during its back-off. Otherwise each attempt is queued. */
function addQueue(retry, holdsSlot, { maxConcurrent }, sendRequest) {
  const queue = new PQueue({ concurrency: maxConcurrent });
  return (weight) => {
    const attempt = () => sendOrThrow(sendRequest, weight);
    return holdsSlot ? queue.add(() => retry(attempt)) : retry(() => queue.add(attempt));
  };
}

const createPRetry = (settings) => pRetry.createClient({ ...settings, retries: MAX_ATTEMPTS - 1 }, {});

/** The `fetch` option replaces the network, so `baseURL` is never contacted. */
function createOpenAiClient(_settings, { maxConcurrent }, sendRequest) {
  const openai = new OpenAI({
    apiKey: 'dummy',
    baseURL: 'http://127.0.0.1/v1',
    maxRetries: MAX_ATTEMPTS - 1,
    fetch: async (_url, { body }) => Response.json({}, await sendRequest(JSON.parse(body).max_tokens)),
  });
  const queue = new PQueue({ concurrency: maxConcurrent });
  return (weight) =>
    queue.add(() => openai.chat.completions.create({ model: 'dummy', messages: [], max_tokens: weight }));
}

function createReservoir(amount, windowMs, isContinuous) {
  if (!isContinuous) {
    return { reservoir: amount, reservoirRefreshAmount: amount, reservoirRefreshInterval: windowMs };
  }
  return {
    reservoir: amount,
    reservoirIncreaseAmount: (amount * BOTTLENECK_HEARTBEAT_MS) / windowMs,
    reservoirIncreaseInterval: BOTTLENECK_HEARTBEAT_MS,
    reservoirIncreaseMaximum: amount,
  };
}

/** `refillsBucket` refills the reservoirs continuously for a token bucket. `spacesCalls` sets `minTime`. */
function createBottleneckClient({ refillsBucket, spacesCalls, ...retrySettings }, batch, sendRequest) {
  const { maxRate, maxWeight } = getConfiguredLimits(batch);
  const isContinuous = refillsBucket && batch.server.algorithm === 'token bucket';
  const callLimiter = new Bottleneck({
    maxConcurrent: batch.maxConcurrent,
    minTime: spacesCalls ? maxRate.per / maxRate.calls : 0,
    ...createReservoir(maxRate.calls, maxRate.per, isContinuous),
  });
  // `chain` would pass the weight on to the limit on calls.
  const weightLimiter = new Bottleneck(
    maxWeight ? createReservoir(maxWeight.weight, maxWeight.per, isContinuous) : {},
  );
  const retry = createPRetry(retrySettings);
  return (weight) => {
    const attempt = () => weightLimiter.schedule({ weight }, () => sendOrThrow(sendRequest, weight));
    return retry(() => callLimiter.schedule(attempt));
  };
}

/**
 * Each peer has `createClient(settings, batch, sendRequest)`, and the `choices` that `npm run simulate:tune` searches.
 * `isConfigured` marks a peer that is given the server's limits.
 */
export const BATCH_PEERS = {
  'p-retry with p-queue': {
    choices: {
      ...pRetry.choices,
      retries: [MAX_ATTEMPTS - 1],
      minTimeout: [...pRetry.choices.minTimeout, 30_000],
      holdsSlot: [true, false],
    },
    createClient: ({ holdsSlot, ...settings }, batch, sendRequest) =>
      addQueue(createPRetry(settings), holdsSlot, batch, sendRequest),
  },
  "openai's own retries": { choices: {}, createClient: createOpenAiClient },
  'AWS adaptive': {
    choices: { ...awsAdaptive.choices, attempts: [MAX_ATTEMPTS] },
    // Queueing each attempt would release its send token long before the request, and defeat the rate limiter.
    createClient: (settings, batch, sendRequest) =>
      addQueue(awsAdaptive.createClient(settings, {}), true, batch, sendRequest),
  },
  'Bottleneck, limits configured': {
    isConfigured: true,
    choices: { refillsBucket: [true, false], spacesCalls: [false, true] },
    createClient: createBottleneckClient,
  },
};
