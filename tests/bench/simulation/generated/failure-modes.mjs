// The failure modes of a generated service. `generate(sampler, load)` picks the parameters, with times in seconds.
// `createCheck(parameters, random)` creates a `(caller, callsInFlight) => error`, which returns undefined for a call that passes.
import { createFixedWindow, isDuring, memoizeByCaller, createTokenBucket } from '../mechanisms.mjs';
import { createErrorOfKind, createRejectionOfKind } from './errors.mjs';

/** If every caller failed permanently for longer, there would be nothing to measure. */
const MAX_TOTAL_POISON_SECONDS = 5;

export const getPeriod = ({ from, durationSeconds }) => ({
  from: from * 1000,
  to: (from + durationSeconds) * 1000,
});

const createFailureCheck = (fails, error) => (caller) =>
  fails(caller) ? createErrorOfKind(error) : undefined;

const createLimitCheck = (tryAcquire, error) => () => {
  const wait = tryAcquire();
  return wait > 0 ? createRejectionOfKind(error, wait) : undefined;
};

/** How many calls are in flight at `rate` a second. */
const getInFlightCount = (rate, latency) => Math.ceil((rate * latency) / 1000);

/** Every call fails for `durationSeconds`. */
const outage = {
  generate: ({ pickOne, pickBetween }, { seconds }) => ({
    from: pickOne(0, pickBetween(0.1, seconds / 3), pickBetween(2, seconds / 2)),
    durationSeconds: pickBetween(1, 45),
    error: pickOne('refused', 'reset', 502, 503, 503, 'timeout', 'bare'),
  }),
  createCheck: (parameters) => createFailureCheck(() => isDuring(getPeriod(parameters)), parameters.error),
};

/** `fraction` of the calls fails, independently of load. */
const flaky = {
  generate: ({ pickOne, pickBetween }, { seconds }) => ({
    fraction: pickOne(0.02, 0.1, 0.2, 0.33, 0.5, 0.6, 0.67, 0.75),
    from: pickOne(0, pickBetween(2, seconds / 2)),
    durationSeconds: pickOne(Infinity, Infinity, pickBetween(3, 30)),
    error: pickOne(500, 500, 502, 503, 'reset', 'timeout', 'bare'),
  }),
  createCheck: ({ fraction, error, ...when }, random) =>
    createFailureCheck(() => isDuring(getPeriod(when)) && random() < fraction, error),
};

/** `fraction` of the callers whose first call is within the period fails on every attempt. */
const poison = {
  generate: ({ pickOne, pickBetween }, { seconds }) => ({
    fraction: pickOne(0.02, 0.1, 0.3, 0.6, 1),
    from: pickOne(0, pickBetween(2, seconds / 2)),
    durationSeconds: pickOne(Infinity, pickBetween(0.5, 10)),
    error: pickOne(500, 500, 'bare', 429),
  }),
  createCheck({ fraction, from, durationSeconds, error }, random) {
    const period = getPeriod({
      from,
      durationSeconds: fraction === 1 ? Math.min(durationSeconds, MAX_TOTAL_POISON_SECONDS) : durationSeconds,
    });
    const alwaysFails = memoizeByCaller(() => isDuring(period) && random() < fraction);
    return createFailureCheck(alwaysFails, error);
  },
};

/** A token bucket admits `perSecond` calls a second. */
const rateLimit = {
  generate({ pickOne, pickBetween }, { rate }) {
    const perSecond = pickBetween(rate * 0.4, rate * 1.3);
    return {
      perSecond,
      burst: Math.max(1, perSecond * pickOne(0, 0.1, 1, 5)),
      error: pickOne(429, 429, 'retry-after', 'retry-after', 503, 'bare'),
    };
  },
  createCheck: ({ perSecond, burst, error }) => createLimitCheck(createTokenBucket(perSecond, burst), error),
};

/** A fixed window admits `calls` every `windowSeconds`. */
const quota = {
  generate({ pickOne, pickBetween }, { rate }) {
    const windowSeconds = pickOne(1, 10, 60);
    return {
      windowSeconds,
      calls: Math.ceil(pickBetween(rate * 0.4, rate * 1.3) * windowSeconds),
      error: pickOne(429, 'retry-after', 'retry-after'),
    };
  },
  createCheck: ({ calls, windowSeconds, error }) =>
    createLimitCheck(createFixedWindow(calls, windowSeconds), error),
};

/** The service admits `maxConcurrent` calls at a time. */
const concurrencyLimit = {
  generate: ({ pickOne, pickBetween }, { rate, latency }) => ({
    maxConcurrent: getInFlightCount(pickBetween(rate * 0.5, rate * 1.5), latency),
    error: pickOne(429, 429, 503, 503, 'bare'),
  }),
  createCheck({ maxConcurrent, error }) {
    return (_caller, callsInFlight) =>
      callsInFlight >= maxConcurrent ? createRejectionOfKind(error) : undefined;
  },
};

/** Workers behind a queue stall once. There is no check: no call is rejected, but calls time out. */
const queue = {
  generate: ({ pickBetween }, { rate, latency, seconds }) => ({
    workers: getInFlightCount(pickBetween(rate * 0.8, rate * 2), latency),
    from: pickBetween(2, seconds / 2),
    durationSeconds: pickBetween(1, 10),
  }),
};

export const FAILURE_MODES = { outage, flaky, poison, rateLimit, quota, concurrencyLimit, queue };
