// Feeds a batch of any size from an iterator. Only as many runs exist at once as there are workers.
import { createRunner } from 'backoff-runner/config';

const WORKERS = 100;
const api = createRunner({ budget: { maxConcurrent: 20, maxWeight: '2M/s' } });

function* documents(count: number): Generator<{ id: number; tokens: number }> {
  for (let id = 0; id < count; id++) yield { id, tokens: id % 10 ? 20 : 400 };
}

async function embed(id: number): Promise<void> {
  await new Promise(setImmediate);
  if (id === 7) throw Object.assign(new Error('Not a document'), { status: 422 });
}

const batch = documents(Number(process.argv[2] ?? 10_000));
const counts = { done: 0, failed: 0, maxQueueLength: 0 };

async function work(): Promise<void> {
  for (const { id, tokens } of batch) {
    counts.maxQueueLength = Math.max(counts.maxQueueLength, api.budget!.waiting);
    // A throw would close the iterator for all the workers.
    await api
      .run(() => embed(id), { weight: tokens })
      .then(
        () => counts.done++,
        () => counts.failed++,
      );
  }
}

await Promise.all(Array.from({ length: WORKERS }, work));
console.log(`${counts.done} done, ${counts.failed} failed, at most ${counts.maxQueueLength} queued`);
