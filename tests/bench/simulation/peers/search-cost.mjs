// The cost that the search for a peer's settings minimizes: failed calls × time, with a penalty for dropped callers.
import { BATCHES, CALL_COUNT } from '../batch/batches.mjs';
import { runBatch } from '../batch/run-batch.mjs';
import { getCost } from '../compare.mjs';
import { getServedTarget } from '../limits.mjs';
import { runScenario } from '../run-scenario.mjs';
import { SCENARIOS } from '../scenarios.mjs';

const MAX_CALL_COUNT = 60_000;
const TUNING_SEED = 1;

const servedTargets = {};

/** Returns the logarithm of the cost, where each doubling of `droppedPercent` multiplies the cost by about 16. */
const getSearchCost = (result, droppedPercent) => Math.log(getCost(result) * (droppedPercent + 1) ** 4);

/** Saves time: after `MAX_CALL_COUNT` calls, the rest never settle, and their callers count as dropped. */
function limitCallCount(createClient) {
  let calls = 0;
  return (scenario) => {
    const run = createClient(scenario);
    return (task) => run(() => (++calls > MAX_CALL_COUNT ? new Promise(() => {}) : task()));
  };
}

export async function measureScenarioCost(library, settings, name) {
  servedTargets[name] ??= await getServedTarget(SCENARIOS[name]);
  const createClient = limitCallCount((scenario) => library.createClient(settings, scenario));
  const result = await runScenario(SCENARIOS[name].scenario, createClient, TUNING_SEED);
  return getSearchCost(result, Math.max(0, servedTargets[name] - result.served));
}

export async function measureBatchCost(peer, settings, name) {
  const { lostCount, throttledCount, timeRatio } = await runBatch(
    BATCHES.find((batch) => batch.name === name),
    (batch, sendRequest) => peer.createClient(settings, batch, sendRequest),
    TUNING_SEED,
  );
  return getSearchCost({ failed: throttledCount, p99: timeRatio }, (100 * lostCount) / CALL_COUNT);
}
