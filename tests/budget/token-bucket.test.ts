import { TokenBucket } from '../../src/budget/limits/token-bucket.js';
import { RetryBudget } from '../../src/index.js';
import { clock, settle, time, useFakeClock } from '../support/clock.js';
import { createTimedTask, getStartTimes, setUpLimitedRunner } from './limited-runner.js';

useFakeClock();

test('a bucket refills linearly up to its capacity', () => {
  const bucket = new TokenBucket(10, 0.5);
  bucket.add(8, 100);
  expect([100, 104, 200].map((now) => bucket.getTokenCount(now))).toEqual([2, 4, 10]);
  expect([2, 3, 10, 11].map((cost) => bucket.getDelay(cost, 100))).toEqual([0, 2, 16, Infinity]);
  expect([115, 116].map((now) => bucket.isIdle(now))).toEqual([false, true]);
  expect(bucket.getDelay(3, 200)).toBe(0);
});

test('a refill that begins in the future repays a debt first', () => {
  const bucket = new TokenBucket(10, 0.5, 1, 100);
  expect(bucket.getDelay(1, 0)).toBe(0);
  bucket.add(3, 50);
  expect(bucket.getTokenCount(90)).toBe(-2);
  expect(bucket.getDelay(1, 50)).toBe(56);
});

test('a delay is rounded to a microsecond', () => {
  expect(new TokenBucket(1, 3, 0).getDelay(1, 0)).toBe(0.333);
});

test('burst admits that many calls at once, also after a long idle period', async () => {
  const { runner } = setUpLimitedRunner({ maxRate: { calls: 2, per: 1_000, burst: 3 } });
  const runBatch = () => getStartTimes(Array.from({ length: 5 }, () => runner.run(time, { weight: 9 })));
  expect(await runBatch()).toEqual([0, 0, 0, 500, 1_000]);
  clock.tick(9_000);
  expect(await runBatch()).toEqual([10_000, 10_000, 10_000, 10_500, 11_000]);
});

test.each([
  [{ calls: 1, per: 2_000 }, 100, 2_100],
  [{ calls: 1, per: 2_000 }, 900, 2_250],
  [{ calls: 1, per: 400 }, 900, 500],
  [{ calls: 10, per: 4_000, burst: 1 }, 900, 500],
  [{ calls: 1, per: 2_000, burst: 1 }, 900, 2_250],
])('under %j, an attempt of %d ms delays the next until %d ms', async (maxRate, duration, expected) => {
  const { runner } = setUpLimitedRunner({ maxRate });
  const runs = [runner.run(createTimedTask(duration)), runner.run(time)];
  expect(await getStartTimes(runs)).toEqual([0, expected]);
});

test('the maximum weight of a run is the burst, not the weight per period', async () => {
  const { runner } = setUpLimitedRunner({ maxWeight: { weight: 10, per: 1_000, burst: 30 } });
  expect(await getStartTimes([30, 20].map((weight) => runner.run(time, { weight })))).toEqual([0, 2_000]);
  const { error } = await settle(runner.run(time, { weight: 31 }));
  expect(error).toMatchObject({
    message: 'A weight of 31 can never fit under a maxWeight with a burst of 30',
  });
});

test.each([0, -1, 1.5, NaN, '3', null])('a burst of %p is rejected', (value) => {
  const burst = value as number;
  expect(() => new RetryBudget({ maxRate: { calls: 1, per: 1, burst } })).toThrow('maxRate.burst');
  expect(() => new RetryBudget({ maxWeight: [{ weight: 1, per: 1, burst }] })).toThrow('maxWeight[0].burst');
});
