import { type RunnerOptions } from '../../src/index.js';
import { clock, outcomeOf, settle, settleAmongOthers, time, useFakeClock } from '../support/clock.js';
import { seeded } from '../support/random.cjs';
import { setUpLimitedRunner } from './limited-runner.js';
import { times } from './scenario.js';

useFakeClock();
beforeEach(() => jest.spyOn(Math, 'random').mockImplementation(seeded(1)));

const throttled = (seconds: number) => ({ status: 429, headers: { 'retry-after': String(seconds) } });

/** A batch at ten calls a second. From the 41st call on, all are rejected for a time, which each rejection may restart. */
function startBatch(
  { size = 200, lasts = 45_000, restarts = false, error = throttled(45) as object },
  options?: RunnerOptions,
) {
  const { runner, budget } = setUpLimitedRunner({ maxRate: { calls: 1, per: 100 } }, options);
  const throttledAt: number[] = [];
  let calls = 0;
  let endsAt = 0;
  function call() {
    if (++calls === 41 || (restarts && time() < endsAt)) endsAt = time() + lasts;
    if (time() >= endsAt) return;
    throttledAt.push(time());
    throw error;
  }
  const done = Promise.allSettled(times(size, () => runner.run(call)));
  const countFailures = async () =>
    (await settle(done)).value!.filter(({ status }) => status === 'rejected').length;
  return { runner, budget, throttledAt, countFailures };
}

test.each([false, true])(
  'the queue waits out a cooldown (each rejection restarts it: %s)',
  async (restarts) => {
    const { countFailures, throttledAt } = startBatch({ restarts });
    expect(await countFailures()).toBe(0);
    expect(throttledAt).toHaveLength(8);
  },
);

test('a retry-after delay of minutes fails no run, if maxRetryAfter allows it', async () => {
  const { countFailures, throttledAt } = startBatch(
    { lasts: 300_000, error: throttled(300) },
    { maxRetryAfter: 300_000 },
  );
  expect(await countFailures()).toBe(0);
  expect(throttledAt).toHaveLength(8);
});

test('a retry-after delay that is longer than maxRetryAfter holds no probe back', async () => {
  const { countFailures, throttledAt } = startBatch({}, { maxRetryAfter: 44_999 });
  await countFailures();
  expect(throttledAt[8]).toBeLessThan(6_000);
});

test("a retry-after delay that the user's own retryAfter ignores holds none back, even if it is not retried", async () => {
  const { countFailures, throttledAt } = startBatch({}, { retryAfter: () => 0, retryIf: () => false });
  await countFailures();
  expect(throttledAt[8]).toBeLessThan(6_000);
});

test("the user's own retryAfter sets the retry-after delay", async () => {
  const { countFailures, throttledAt } = startBatch({ error: { status: 429 } }, { retryAfter: () => 45_000 });
  expect(await countFailures()).toBe(0);
  expect(throttledAt).toHaveLength(8);
});

test('a failure that is not retried names it too', async () => {
  const { countFailures } = startBatch({}, { retryIf: () => false });
  expect(await countFailures()).toBe(8);
});

test('a first attempt bypasses it at half of the time to its deadline, and a retry does not', async () => {
  const { runner } = startBatch({});
  await clock.tickAsync(5_000);
  const attemptTimes: number[] = [];
  function task() {
    attemptTimes.push(time());
    throw new Error('The service failed');
  }
  expect(await settleAmongOthers(runner.run(task, { totalTimeout: 400 }))).toMatchObject({ at: 5_400 });
  expect(attemptTimes).toEqual([5_200]);
});

test('reset() ends it', async () => {
  const { budget, throttledAt, countFailures } = startBatch({});
  await clock.tickAsync(10_000);
  budget.reset();
  await clock.tickAsync(0);
  expect(throttledAt.at(-1)).toBe(10_000);
  await countFailures();
});

test('a service that only ever sends retry-after delays queues no run indefinitely', async () => {
  const { countFailures } = startBatch({ lasts: Infinity });
  expect(await countFailures()).toBe(160);
  expect(time()).toBeLessThan(600_000);
});

test('throttled calls among good ones pause no other run', async () => {
  const { runner } = setUpLimitedRunner({ maxRate: { calls: 1, per: 100 } });
  const call = (index: number) => (index % 10 ? time() : Promise.reject(throttled(45)));
  const runs = times(100, (index) => outcomeOf(runner.run(() => call(index))));
  expect(await settleAmongOthers(runs[99]!)).toMatchObject({ at: 9_900 });
});
