// The parts that simulated services are made of.
import { sleep } from './virtual-time.mjs';

/** Returns a function that admits one call and returns 0, or else returns the ms until a token is available. */
export function createTokenBucket(perSecond, burst = Math.max(1, perSecond / 10)) {
  let tokens = burst;
  let refilledAt = 0;
  return () => {
    tokens = Math.min(burst, tokens + ((Date.now() - refilledAt) * perSecond) / 1000);
    refilledAt = Date.now();
    if (tokens < 1) return ((1 - tokens) * 1000) / perSecond;
    tokens--;
    return 0;
  };
}

/** Like `createTokenBucket`, for a quota of `calls` in each window of `windowSeconds`. */
export function createFixedWindow(calls, windowSeconds) {
  const used = [];
  return () => {
    const window = Math.floor(Date.now() / 1000 / windowSeconds);
    used[window] = (used[window] ?? 0) + 1;
    return used[window] <= calls ? 0 : (window + 1) * windowSeconds * 1000 - Date.now();
  };
}

/** Returns a function that enqueues `work` ms of work, and returns the ms until it completes. No work starts during `stall`. */
export function createStallingQueue(workers, stall) {
  const freeAt = Array(workers).fill(0);
  return (work) => {
    const worker = freeAt.indexOf(Math.min(...freeAt));
    let start = Math.max(Date.now(), freeAt[worker]);
    if (start >= stall.from) start = Math.max(start, stall.to);
    freeAt[worker] = start + work;
    return freeAt[worker] - Date.now();
  };
}

/** Returns a function that calls `decide` once for each caller, and caches the result. */
export function memoizeByCaller(decide) {
  const decisions = [];
  return (caller) => (decisions[caller] ??= decide());
}

/** Whether the time is within that period, in ms. */
export const isDuring = ({ from, to }) => Date.now() >= from && Date.now() < to;

/** About `latency` ms, roughly log-normal with sigma `spread`. */
export const sampleLatency = (latency, random, spread = 0.3) =>
  latency * Math.exp(2 * spread * (random() + random() + random() - 1.5));

/** A value takes about `latency` ms, and an error about `failureLatency`. */
export async function sendResponse(response, { latency = 20, failureLatency = latency, spread }, random) {
  const failed = response instanceof Error;
  await sleep(sampleLatency(failed ? failureLatency : latency, random, spread));
  if (failed) throw response;
  return response;
}
