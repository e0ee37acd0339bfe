// The scenario factories. Each returns its options with `createService(random)`, which creates a `(caller) => promise`.
// The other options are read by `generateArrivalTimes`, `runScenario` and the clients.
import {
  sendResponse,
  createFixedWindow,
  isDuring,
  memoizeByCaller,
  createStallingQueue,
  createTokenBucket,
} from './mechanisms.mjs';
import {
  createError,
  createNotFoundError,
  OK,
  createOverLimitError,
  PENDING,
  createRetryAfterError,
} from './responses.mjs';
import { sleep } from './virtual-time.mjs';

/** Returns a predicate that selects `fraction` of the callers, and always the same ones. */
const createCallerSelector = (fraction, random) => memoizeByCaller(() => random() < fraction);

const failAtRandom = (fraction, random) => (random() < fraction ? createError() : OK);

/** Defines a scenario whose service chooses its response when the call arrives. */
function defineScenario(options, createResponder) {
  function createService(random) {
    const respond = createResponder(random);
    return (caller) => sendResponse(respond(caller), options, random);
  }
  return { ...options, createService };
}

/** The service is healthy for 5 s, fails for `outageSeconds`, and then admits `callsPerSecond`. */
export function createOutageScenario({
  rate = 100,
  outageSeconds = 30,
  callsPerSecond = 10 * rate,
  ...rest
} = {}) {
  const failurePeriod = { from: 5_000, to: 5_000 + outageSeconds * 1000 };
  const recovery = failurePeriod.to;
  return defineScenario({ rate, seconds: 5 + 2 * outageSeconds, failurePeriod, recovery, ...rest }, () => {
    const tryAcquire = createTokenBucket(callsPerSecond, Math.max(10, callsPerSecond / 10));
    return () => {
      if (isDuring(failurePeriod)) return createError();
      return tryAcquire() === 0 ? OK : createOverLimitError();
    };
  });
}

/** A batch starts during an outage. Afterwards the fraction `flaky` of calls fails, and `missing` of the callers get a 404. */
export function createBatchOutageScenario({
  batch = 3_000,
  outageSeconds = 10,
  flaky = 0,
  missing = 0,
  ...rest
}) {
  const recovery = outageSeconds * 1000;
  return defineScenario({ batch, recovery, ...rest }, (random) => {
    const isMissing = createCallerSelector(missing, random);
    return (caller) => {
      if (Date.now() < recovery || random() < flaky) return createError();
      return isMissing(caller) ? createNotFoundError() : OK;
    };
  });
}

/** The service admits `callsPerSecond`, or `laterCallsPerSecond` after 10 s if given. The fraction `flaky` of those fails. */
export function createRateLimitScenario({ callsPerSecond, burst, laterCallsPerSecond, flaky = 0, ...rest }) {
  return defineScenario(rest, (random) => {
    const initialBucket = createTokenBucket(callsPerSecond, burst);
    const laterBucket = laterCallsPerSecond ? createTokenBucket(laterCallsPerSecond) : initialBucket;
    return () => {
      const wait = Date.now() < 10_000 ? initialBucket() : laterBucket();
      return wait === 0 ? failAtRandom(flaky, random) : createOverLimitError();
    };
  });
}

/** The service admits `calls` in each window of `windowSeconds`. With `sendsRetryAfter`, a rejection has a Retry-After. */
export function createQuotaScenario({ calls, windowSeconds, sendsRetryAfter, ...rest }) {
  return defineScenario(rest, () => {
    const tryAcquire = createFixedWindow(calls, windowSeconds);
    return () => {
      const wait = tryAcquire();
      if (wait === 0) return OK;
      return sendsRetryAfter ? createRetryAfterError(Math.ceil(wait / 1000)) : createOverLimitError();
    };
  });
}

/** After `calls` calls, all are rejected for `wait` s, with that Retry-After. With `restarts`, each rejection restarts the period. */
export function createCooldownScenario({ calls = 40, wait = 45, restarts, ...rest }) {
  return defineScenario(rest, () => {
    let seen = 0;
    let endsAt = 0;
    return () => {
      const starts = ++seen === calls + 1;
      if (!starts && Date.now() >= endsAt) return OK;
      if (starts || restarts) endsAt = Date.now() + wait * 1000;
      return createRetryAfterError(wait);
    };
  });
}

/** The service rejects each of `callers` once with a Retry-After of `wait` s, and serves all other calls. */
export function createThrottledCallersScenario({ callers, wait = 45, ...rest }) {
  return defineScenario(rest, () => {
    const callersToReject = new Set(callers);
    return (caller) => (callersToReject.delete(caller) ? createRetryAfterError(wait) : OK);
  });
}

/** The service admits `maxConcurrent` calls at a time, and rejects the others within about 5 ms. */
export function createConcurrencyLimitScenario({ maxConcurrent, ...rest }) {
  function createService(random) {
    let inFlightCount = 0;
    return async () => {
      if (inFlightCount >= maxConcurrent) return sendResponse(createOverLimitError(), { latency: 5 }, random);
      inFlightCount++;
      const response = await sendResponse(OK, rest, random);
      inFlightCount--;
      return response;
    };
  }
  return { ...rest, createService };
}

/** Ten workers behind a queue, with a capacity of 200 calls a second, stall for 5 s. A call that times out still uses a worker. */
export function createCollapseScenario({ rate = 150, seconds = 120, ...rest } = {}) {
  const failurePeriod = { from: 10_000, to: 15_000 };
  const meanWork = 50;
  const timeout = 1_000;
  function createService(random) {
    const enqueue = createStallingQueue(10, failurePeriod);
    return async () => {
      const durationMs = enqueue(meanWork * (0.5 + random()));
      await sleep(Math.min(durationMs, timeout));
      if (durationMs > timeout) throw createError();
      return OK;
    };
  }
  return { rate, seconds, failurePeriod, ...rest, createService };
}

/** `fraction` of the calls fails, independently of load. */
export function createFlakyScenario(fraction, options = {}) {
  return defineScenario(options, (random) => () => failAtRandom(fraction, random));
}

/** `fraction` of the callers always fails, as do 5% of other calls. With `sendsRetryAfter`, those callers get a Retry-After of 30 s. */
export function createPoisonScenario(fraction, { sendsRetryAfter, ...rest } = {}) {
  return defineScenario(rest, (random) => {
    const alwaysFails = createCallerSelector(fraction, random);
    return (caller) => {
      if (!alwaysFails(caller)) return failAtRandom(0.05, random);
      return sendsRetryAfter ? createRetryAfterError(30) : createError();
    };
  });
}

/** Each caller needs `calls` calls. The earlier ones fail or, with `polls`, return "pending". */
export function createRepeatedCallsScenario({ calls, polls, ...rest }) {
  return defineScenario({ polls, ...rest }, () => {
    const callCounts = [];
    return (caller) => {
      callCounts[caller] = (callCounts[caller] ?? 0) + 1;
      if (callCounts[caller] >= calls) return OK;
      return polls ? PENDING : createError();
    };
  });
}
