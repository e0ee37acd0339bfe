import { seeded } from '../random.mjs';
import { runInVirtualTime, sleep } from '../virtual-time.mjs';
import { CALL_COUNT } from './batches.mjs';
import { createServer } from './servers.mjs';

const ONE_WAY_LATENCY_MS = 10;
/** The mean of the exponentially distributed delay that is added to a request. */
const MEAN_JITTER_MS = 10;
const HANDSHAKE_MS = 150;
const KEEP_ALIVE_MS = 4_000;
const PROCESSING_MS = { min: 100, max: 1_000 };

const LARGE_CALL_FRACTION = 0.1;
const LARGE_WEIGHT = { min: 2_000, max: 6_000 };
const SMALL_WEIGHT = { min: 100, max: 300 };

const sampleUniform = ({ min, max }, random) => min + (max - min) * random();

function generateWeights({ tokens }, random) {
  const sampleWeight = () =>
    Math.ceil(sampleUniform(random() < LARGE_CALL_FRACTION ? LARGE_WEIGHT : SMALL_WEIGHT, random));
  return Array.from({ length: CALL_COUNT }, tokens ? sampleWeight : () => 1);
}

/** Returns the time at which the quota first covers the whole batch, plus the processing time of one slow call. */
function getMinDurationMs({ algorithm, calls, tokens = Infinity, windowMs }, weights) {
  const totalWeight = weights.reduce((sum, weight) => sum + weight);
  const quotaCount = Math.max(weights.length / calls, totalWeight / tokens);
  const windowCount = algorithm === 'token bucket' ? quotaCount : Math.ceil(quotaCount);
  return (windowCount - 1) * windowMs + PROCESSING_MS.max;
}

/** Creates one process's `(weight) => promise of a response`. A request that finds no idle connection opens one. */
function createTransport(respond, random) {
  const idleExpiryTimes = [];
  return async (weight) => {
    const hasIdleConnection = (idleExpiryTimes.pop() ?? 0) > Date.now();
    const jitterMs = -MEAN_JITTER_MS * Math.log(1 - random());
    await sleep((hasIdleConnection ? 0 : HANDSHAKE_MS) + ONE_WAY_LATENCY_MS + jitterMs);
    const response = respond(weight);
    await sleep((response.status === 200 ? sampleUniform(PROCESSING_MS, random) : 0) + ONE_WAY_LATENCY_MS);
    idleExpiryTimes.push(Date.now() + KEEP_ALIVE_MS);
    return response;
  };
}

/**
 * Runs a batch once. `createClient(batch, sendRequest)` creates one process's `(weight) => promise`.
 * A call that has not succeeded when the virtual clock stops counts as lost.
 */
export async function runBatch(batch, createClient, seed) {
  // The weights and the network use a separate generator, so every client gets the same calls.
  const random = seeded(seed + 999);
  const weights = generateWeights(batch.server, random);
  const server = createServer(batch.server);
  let [succeededCount, throttledCount, lastSuccessAt] = [0, 0, 0];

  function respond(weight) {
    const response = server(weight);
    if (response.status === 429) throttledCount++;
    return response;
  }

  async function runCall(client, weight) {
    try {
      await client(weight);
      succeededCount++;
      lastSuccessAt = Date.now();
    } catch (error) {
      // A TypeError is a defect of the simulation, which must not be reported as a lost call.
      if (error instanceof TypeError) throw error;
    }
  }

  await runInVirtualTime(seed, () => {
    const clients = Array.from({ length: batch.processCount }, () =>
      createClient(batch, createTransport(respond, random)),
    );
    return Promise.all(weights.map((weight, index) => runCall(clients[index % clients.length], weight)));
  });
  return {
    lostCount: weights.length - succeededCount,
    throttledCount,
    timeRatio: lastSuccessAt / getMinDurationMs(batch.server, weights),
  };
}
