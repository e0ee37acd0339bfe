// Randomly generated scenarios, so that the budget is also evaluated on cases that were not chosen for it.
import { createSampler } from './sampler.mjs';
import { createService } from './service.mjs';
import { FAILURE_MODES } from './failure-modes.mjs';

/** For each load shape, the period in ms whose callers arrive together. In a batch or a pool, all arrive at time 0. */
const BURST_EVERY = { steady: 1, bursts: 5_000, batch: Infinity, pool: Infinity };

/** A scenario with a high rate is shortened to about `MAX_CALLER_COUNT` callers, but not below `MIN_SECONDS`. */
const MAX_CALLER_COUNT = 2_000;
const MIN_SECONDS = 15;

function generateLoad({ pickOne, pickBetween }) {
  const shape = pickOne('steady', 'steady', 'steady', 'bursts', 'batch', 'batch', 'pool');
  const rate = pickBetween(0.5, 150);
  const seconds = Math.min(pickBetween(20, 240), Math.max(MIN_SECONDS, MAX_CALLER_COUNT / rate));
  return { shape, burstEvery: BURST_EVERY[shape], rate, seconds, latency: pickBetween(5, 3_000) };
}

/** Returns one or two kinds of failure mode, in the order in which they are applied to a call. */
function generateFailureKinds({ pickOne }) {
  const main = pickOne(
    'outage',
    'outage',
    'flaky',
    'flaky',
    'poison',
    'rateLimit',
    'rateLimit',
    'quota',
    'concurrencyLimit',
    'queue',
  );
  const extra = pickOne(undefined, undefined, undefined, 'flaky', 'flaky', 'outage', 'poison');
  return extra && extra !== main ? [extra, main] : [main];
}

function generateOptions({ pickOne, pickBetween }, { shape, rate, latency }) {
  const timeout = Math.max(1_000, latency * pickOne(5, 10));
  const isPool = shape === 'pool';
  const mayHaveDeadline = shape === 'steady' || shape === 'bursts';
  return {
    timeout,
    pool: isPool ? Math.ceil(((rate * latency) / 1000) * pickBetween(1.5, 10)) : undefined,
    failureLatency: pickOne(latency, Math.min(latency, 20)),
    attempts: pickOne(3, 5, 5, 11),
    deadline: mayHaveDeadline ? pickOne(undefined, undefined, 2 * timeout, 10 * timeout) : undefined,
    processes: isPool ? 1 : pickOne(1, 1, 1, 1, 4, 20),
  };
}

/** Generates one load and one failing service. The same `number` always gives the same scenario. */
export function generateScenario(number) {
  const sampler = createSampler(number);
  const load = generateLoad(sampler);
  const kinds = generateFailureKinds(sampler);
  const options = generateOptions(sampler, load);
  const failureModes = kinds.map((kind) => ({ kind, ...FAILURE_MODES[kind].generate(sampler, load) }));
  const parameters = { ...load, ...options, failureModes };
  return {
    ...parameters,
    retriesEveryError: true,
    createService: (random) => createService(parameters, random),
  };
}
