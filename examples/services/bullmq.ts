// BullMQ stores the delayed jobs in Redis, so their retries survive a restart. Needs REDIS_URL.
import { once } from 'node:events';
import { ExponentialBackoffStrategy } from 'backoff-runner';
import { bullmqBackoff, bullmqJobOptions } from 'backoff-runner/adapters';
import { Queue, Worker } from 'bullmq';

const connection = { url: process.env.REDIS_URL ?? 'redis://127.0.0.1:6379' };
const strategy = new ExponentialBackoffStrategy(100, 5);

const queue = new Queue('backoff-example', { connection, defaultJobOptions: bullmqJobOptions(strategy) });
const worker = new Worker(
  queue.name,
  async (job) => {
    if (job.attemptsMade < 2) throw new Error('The mail server is busy');
    console.log(`Sent at attempt ${job.attemptsMade + 1}`);
  },
  { connection, settings: { backoffStrategy: bullmqBackoff(strategy) } },
);

await Promise.all([once(worker, 'completed'), queue.add('welcome', {}, { removeOnComplete: true })]);
await Promise.all([worker.close(), queue.close()]);
