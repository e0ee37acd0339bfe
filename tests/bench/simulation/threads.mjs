import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';

// Most of a scenario's allocations are short-lived, so a large young generation makes garbage collection cheaper.
const resourceLimits = { maxYoungGenerationSizeMb: 384 };

/**
 * Posts each job to a thread that runs `script`, and returns the results in the order of the jobs.
 * Each thread has its own virtual clock.
 */
export async function runInThreads(script, jobs, onResult) {
  const results = [];
  const waiting = jobs.entries();
  async function work() {
    const worker = new Worker(script, { resourceLimits });
    for (const [index, job] of waiting) {
      worker.postMessage(job);
      [results[index]] = await once(worker, 'message');
      onResult?.(job, results[index]);
    }
    await worker.terminate();
  }
  await Promise.all(Array.from({ length: Math.min(availableParallelism(), 8, jobs.length) }, work));
  return results;
}
