import { sampleLatency, createStallingQueue } from '../mechanisms.mjs';
import { OK } from '../responses.mjs';
import { sleep } from '../virtual-time.mjs';
import { createErrorOfKind } from './errors.mjs';
import { getPeriod, FAILURE_MODES } from './failure-modes.mjs';

/** In ms. A 429 comes from a gateway, however slow the service behind it. */
const GATEWAY_LATENCY = 20;

/** The `(caller) => promise` of a generated scenario. A call that times out in a queue still costs its work. */
export function createService({ latency, failureLatency, timeout, failureModes }, random) {
  const checks = failureModes.flatMap(
    (failureMode) => FAILURE_MODES[failureMode.kind].createCheck?.(failureMode, random) ?? [],
  );
  const queue = failureModes.find(({ kind }) => kind === 'queue');
  const getCompletionDelay = queue ? createStallingQueue(queue.workers, getPeriod(queue)) : (work) => work;
  let callsInFlight = 0;

  function getFailureLatency(error) {
    if (error.name === 'TimeoutError') return timeout;
    return sampleLatency(error.status === 429 ? Math.min(latency, GATEWAY_LATENCY) : failureLatency, random);
  }

  return async (caller) => {
    for (const check of checks) {
      const error = check(caller, callsInFlight);
      if (!error) continue;
      await sleep(getFailureLatency(error));
      throw error;
    }
    const durationMs = getCompletionDelay(sampleLatency(latency, random));
    callsInFlight++;
    await sleep(Math.min(durationMs, timeout));
    callsInFlight--;
    if (durationMs > timeout) throw createErrorOfKind('timeout');
    return OK;
  };
}
