// The model of aws-samples/aws-arch-backoff-simulator: 100 clients each update one row once, with optimistic locking.
import * as lib from 'backoff-runner';
import { mean } from '../report.mjs';
import { runInVirtualTime, sleep } from './virtual-time.mjs';

const exponential = (initialDelay, jitter) =>
  new lib.ExponentialBackoffStrategy(initialDelay, Infinity, { maxDelay: 2_000, jitter });

/** Each strategy, and what AWS's simulator gives for it. */
export const JITTERS = {
  'no back-off': {
    strategy: new lib.NoWaitingBackoffStrategy(Infinity),
    aws: { writes: 2_424, time: 2_027 },
  },
  none: { strategy: exponential(10, new lib.NoJitter()), aws: { writes: 1_866, time: 63_860 } },
  equal: { strategy: exponential(10, new lib.EqualJitter()), aws: { writes: 813, time: 6_619 } },
  full: { strategy: exponential(10, new lib.FullJitter()), aws: { writes: 795, time: 4_877 } },
  decorrelated: {
    strategy: exponential(5, new lib.DecorrelatedJitter()),
    aws: { writes: 1_002, time: 4_624 },
  },
  'scattered (our default)': { strategy: exponential(10, new lib.ScatteredJitter()) },
};

/** |normal(10, 2)| ms, by the Box-Muller transform. The clock counts whole milliseconds. */
function waitForNetwork() {
  const normal = Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
  return sleep(Math.round(Math.abs(10 + 2 * normal)));
}

async function contend(strategy) {
  const runner = new lib.BackOffRunner(strategy);
  let [version, writes] = [0, 0];
  async function update() {
    await waitForNetwork();
    const seen = version;
    await waitForNetwork();
    await waitForNetwork();
    writes++;
    const won = seen === version;
    if (won) version++;
    await waitForNetwork();
    if (!won) throw 'conflict';
  }
  await Promise.all(Array.from({ length: 100 }, () => runner.run(update)));
  return { writes, time: Date.now() };
}

export async function measureMeanContention(strategy, runs) {
  const results = [];
  for (let seed = 1; seed <= runs; seed++)
    results.push(await runInVirtualTime(seed, () => contend(strategy)));
  return { writes: mean(results.map(({ writes }) => writes)), time: mean(results.map(({ time }) => time)) };
}
