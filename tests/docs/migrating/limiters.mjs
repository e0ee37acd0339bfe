import { deepEqual } from 'node:assert/strict';
import { test } from 'node:test';
import { createRunner } from 'backoff-runner/config';
import Bottleneck from 'bottleneck';
import PQueue from 'p-queue';
import { observe, sleep } from './observe.mjs';

/** When each of five calls of `duration` ms starts, in units of 100 ms: Bottleneck's own steps take a few ms. */
async function measureStartTimes(create, duration = 100) {
  const { calls } = await observe(
    () => sleep(duration),
    async (task) => {
      const schedule = create();
      await Promise.all(Array.from({ length: 5 }, () => schedule(task)));
    },
  );
  return calls.map((at) => Math.round(at / 100));
}

const bound = (owner, method) => (task) => owner[method](task);
const ours = (budget, duration) => measureStartTimes(() => bound(createRunner({ budget }), 'run'), duration);

test('maxConcurrent', async () => {
  deepEqual(
    await ours({ maxConcurrent: 2 }),
    await measureStartTimes(() => bound(new PQueue({ concurrency: 2 }), 'add')),
  );
  deepEqual(
    await ours({ maxConcurrent: 2 }),
    await measureStartTimes(() => bound(new Bottleneck({ maxConcurrent: 2 }), 'schedule')),
  );
});

test('intervalCap', async () => {
  const createQueue = () => bound(new PQueue({ intervalCap: 2, interval: 500, strict: true }), 'add');
  deepEqual(await ours({ maxRate: { calls: 2, per: 500 } }, 0), await measureStartTimes(createQueue, 0));
});

test('minTime', async () => {
  deepEqual(
    await ours({ maxRate: { calls: 1, per: 300 } }, 0),
    await measureStartTimes(() => bound(new Bottleneck({ minTime: 300 }), 'schedule'), 0),
  );
});

test('a rate counts a call from its end, and the other limiters from its start', async () => {
  const createQueue = () => bound(new PQueue({ intervalCap: 1, interval: 500, strict: true }), 'add');
  deepEqual(await ours({ maxRate: { calls: 1, per: 500 } }), [0, 6, 12, 18, 24]);
  deepEqual(await measureStartTimes(createQueue), [0, 5, 10, 15, 20]);
  deepEqual(
    await measureStartTimes(() => bound(new Bottleneck({ minTime: 500 }), 'schedule')),
    [0, 5, 10, 15, 20],
  );
});
