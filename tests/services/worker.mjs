// A worker process whose jobs fail on their first attempt. Each failure leaves the worker's name on the job.
import { ConstantBackoffStrategy } from 'backoff-runner';
import { bullmqBackoff } from 'backoff-runner/adapters';
import { Worker } from 'bullmq';

const [url, name] = process.argv.slice(2);

async function work(job) {
  if (job.attemptsMade > 0) return name;
  await new Promise((resolve) => setTimeout(resolve, 20));
  throw new Error(name);
}

const backoffStrategy = bullmqBackoff(new ConstantBackoffStrategy(5_000, 3));
await new Worker('jobs', work, { connection: { url }, settings: { backoffStrategy } }).waitUntilReady();
console.log('ready');
