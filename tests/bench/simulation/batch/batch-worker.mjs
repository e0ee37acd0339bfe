// A worker thread. It receives a batch and a candidate's name, and posts that candidate's metrics.
import { parentPort } from 'node:worker_threads';
import { BATCH_CANDIDATES } from './candidates.mjs';
import { runBatch } from './run-batch.mjs';

/** Neither the budget nor the peers were tuned on this seed. */
const SEED = 10_001;

parentPort.on('message', async ({ batch, name }) => {
  parentPort.postMessage(await runBatch(batch, BATCH_CANDIDATES[name], SEED));
});
