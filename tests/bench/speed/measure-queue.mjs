// Usage: node --expose-gc measure-queue.mjs length maxRate|maxWeight. `length` runs queue behind 20 slots, and then all
// pass a window. Prints the microseconds of CPU for each call, and the bytes of heap for each queued run.
import { setImmediate as nextIteration } from 'node:timers/promises';
import { BackOffRunner, ExponentialBackoffStrategy, RetryBudget } from 'backoff-runner';

const SLOTS = 20;
/** Too wide to make a run wait, so that only the bookkeeping is timed. */
const LIMITS = { maxRate: { calls: 1e9, per: 10 }, maxWeight: { weight: 1e9, per: 10 } };
const [length, option] = [Number(process.argv[2]), process.argv[3]];

function getCpuTime() {
  const { user, system } = process.cpuUsage();
  return user + system;
}

function heapUsed() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

async function measureQueue(count) {
  const budget = new RetryBudget({ maxConcurrent: SLOTS, [option]: LIMITS[option] });
  const runner = new BackOffRunner(new ExponentialBackoffStrategy(100, 5), { budget });
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  const task = () => opened;
  const start = (index) =>
    runner.run(task, option === 'maxWeight' ? { weight: 1 + (index % 400) } : undefined);
  const holders = Array.from({ length: SLOTS }, (_, index) => start(index));
  const runs = Array(count).fill(undefined);

  const heapBefore = heapUsed();
  let cpu = -getCpuTime();
  for (let index = 0; index < count; index++) runs[index] = start(index);
  await nextIteration();
  cpu += getCpuTime();
  const bytes = heapUsed() - heapBefore;
  if (budget.waiting !== count) throw new Error(`Only ${budget.waiting} of ${count} runs were queued`);

  cpu -= getCpuTime();
  open();
  await Promise.all(holders);
  for (const run of runs) await run;
  cpu += getCpuTime();
  return { cpu: cpu / count, bytes: bytes / count };
}

for (let warmUps = 0; warmUps < 10; warmUps++) await measureQueue(1_000);
console.log(JSON.stringify(await measureQueue(length)));
