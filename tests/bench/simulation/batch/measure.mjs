import { runInThreads } from '../threads.mjs';
import { BATCHES } from './batches.mjs';

/** Runs each batch once with each named candidate. Returns `{ batch, results }` for each batch. */
export async function measureBatches(names) {
  const jobs = BATCHES.flatMap((batch) => names.map((name) => ({ batch, name })));
  const results = await runInThreads(new URL('batch-worker.mjs', import.meta.url), jobs);
  return BATCHES.map((batch, batchIndex) => ({
    batch,
    results: Object.fromEntries(
      names.map((name, index) => [name, results[batchIndex * names.length + index]]),
    ),
  }));
}
