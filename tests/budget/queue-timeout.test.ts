import {
  BackOffRunner,
  type BackoffStrategy,
  BudgetRefusedError,
  ConstantBackoffStrategy,
  ExponentialBackoffStrategy,
  RetryBudget,
  type RetryBudgetOptions,
} from '../../src/index.js';
import { triggerOutage } from '../support/budget.js';
import { clock, libraryTimers, outcomeOf, settle, sleep, time, useFakeClock } from '../support/clock.js';
import { abortAt, boom, exact, failing, never } from '../support/tasks.js';
import { times, unavailable } from './scenario.js';

useFakeClock();
beforeEach(() => jest.spyOn(Math, 'random').mockReturnValue(0.5));

const rejection = expect.any(BudgetRefusedError);
const NO_PROBES = { minPerSecond: 1e-6 };
const constant = (delay: number, attempts: number) => new ConstantBackoffStrategy(delay, attempts, exact);

/** A budget that went down at time 0. */
async function setUpOutage(options?: RetryBudgetOptions) {
  const budget = new RetryBudget(options);
  await triggerOutage(budget);
  const run = (task: () => unknown, strategy: BackoffStrategy = constant(0, 1), runnerOptions = {}) =>
    new BackOffRunner(strategy, { budget, ...runnerOptions }).run(task);
  return { run };
}

/** An unconfirmed limit of two calls in a round trip: a call in 100 s, where successes take 200 s on average. */
async function setUpLowRate(latency = 200_000) {
  const budget = new RetryBudget();
  const run = (task: () => unknown, options = {}) =>
    new BackOffRunner(constant(0, 1), { budget, ...options }).run(task);
  await settle(run(() => sleep(2 * latency)));
  await Promise.allSettled(times(8, () => run(failing(1, { status: 504 }))));
  await settle(run(() => 'ok'));
  return { budget, run, start: time() };
}

describe('a run bypasses an unconfirmed limit', () => {
  test.each([
    [10_000, 0, 1_000],
    [10_000, 0.5, 2_000],
    [30, 0, 10],
  ])(
    'after about a fifth of its %d ms: with a random value of %d, after %d',
    async (totalTimeout, draw, queueTime) => {
      const { run, start } = await setUpLowRate();
      jest.spyOn(Math, 'random').mockReturnValue(draw);
      expect((await settle(run(time, { totalTimeout }))).value).toBe(start + queueTime);
    },
  );

  test.each([undefined, 1e6])('after a minute, with a totalTimeout of %s', async (totalTimeout) => {
    const { run, start } = await setUpLowRate();
    const runs = Promise.all(times(3, () => run(() => sleep(10).then(time), { totalTimeout })));
    expect((await settle(runs)).value![0]).toBe(start + 60_010);
  });
});

describe('in an outage, a retry is queued', () => {
  test('for as long as its growing delays would have lasted, and a quarter', async () => {
    const { run } = await setUpOutage(NO_PROBES);
    const strategy = new ExponentialBackoffStrategy(8_000, 4, { ...exact, maxDelay: 60_000 });
    const [first, second, third] = [1, 2, 3].map((attempt) => strategy.delayFor(attempt)!);
    const at = first! + Math.ceil(1.25 * (second! + 1 + third! + 1));
    expect(await settle(run(failing(), strategy))).toEqual({ error: boom, at });
  });

  test.each([
    [39, 2 * 39_001 * 1.25],
    [3_600, 2 * 60_001 * 1.25],
    [3_601, 60_000],
  ])(
    'for the %d s that the service asked for, up to a minute an attempt and within maxRetryAfter',
    async (seconds, queueTime) => {
      const budget = new RetryBudget(NO_PROBES);
      const runner = new BackOffRunner(constant(0, 4), { budget, maxRetryAfter: 3_600_000 });
      // Its first attempt precedes the outage, and its retry is queued at 1 ms.
      const run = runner.run(failing(), { strategy: constant(1, 4) });
      const failWithRetryAfter = failing(Infinity, {
        ...unavailable,
        headers: { 'retry-after': String(seconds) },
      });
      await Promise.allSettled(times(9, () => runner.run(failWithRetryAfter, { retryIf: () => false })));
      expect(await settle(run)).toEqual({ error: boom, at: 1 + Math.ceil(queueTime) });
    },
  );

  test('no longer than maxWait, all its queue times together', async () => {
    const { run } = await setUpOutage({ maxWait: 1_200 });
    expect(await settle(run(failing(), constant(0, 9)))).toMatchObject({
      error: boom,
      at: expect.closeTo(1_200, -1),
    });
  });

  test('without a timer of the budget once it has left', async () => {
    const { run } = await setUpOutage();
    await Promise.all([outcomeOf(run(never, undefined, { signal: abortAt(100) })), clock.tickAsync(100)]);
    expect(libraryTimers()).toBe(0);
  });
});

test.each([
  ['no run bypasses the limit while the queue shrinks', true, 0, 0],
  ['no run bypasses the limit while admissions outnumber arrivals', true, 1, 0],
  ['one run bypasses the limit if the queue is at its peak, as that makes it shrink', true, 12, 1],
  ['every run bypasses the limit if there was no success for a minute', false, 0, Infinity],
])('at the queue timeout, %s', async (_, isSuccess, arrivals, maxBypassCount) => {
  const { budget, run } = await setUpLowRate(40_000);
  const task = () => (isSuccess ? sleep(25_000) : Promise.reject({ status: 500 }));
  const join = (count: number) => times(count, () => outcomeOf(run(task)));
  const runs = join(12);
  await clock.tickAsync(59_999);
  runs.push(...join(arrivals));
  const queueLength = budget.waiting;
  expect(queueLength).toBeGreaterThan(1);
  await clock.tickAsync(1);
  expect(budget.waiting).toBe(Math.max(0, queueLength - maxBypassCount));
  await settle(Promise.all(runs));
});

describe('a bypass of the adaptive limit', () => {
  const failWith500 = () => Promise.reject({ status: 500 });

  test.each([
    ['an unconfirmed limit', () => ({ totalTimeout: 10_000 }), 102_700],
    ['the queue timeout', () => ({}), 160_700],
    ['a guess about its signal', () => ({ signal: new AbortController().signal }), 100_200],
  ])('for %s is charged, unless it rests on a guess', async (_, createOptions, nextPermitTime) => {
    const { run, start } = await setUpLowRate();
    void outcomeOf(run(failWith500, createOptions()));
    // The next run arrives before the key expires, and less than a queue timeout before the permit.
    await clock.tickAsync(nextPermitTime - 50_000);
    expect((await settle(run(time))).value! - start).toBeCloseTo(nextPermitTime, -1);
  });

  test('by a strategy with no predictable end delays the next probe', async () => {
    const { run } = await setUpOutage({ minPerSecond: 0.01 });
    void outcomeOf(run(failWith500, { backOff: (_, error) => Promise.reject(error) }));
    await clock.tickAsync(110_000);
    expect((await settle(run(time))).value).toBe(160_500);
  });
});

describe('maxWait', () => {
  test('ends the queue time however long the strategy would have gone on', async () => {
    const { run } = await setUpOutage({ maxWait: 300 });
    expect(await settle(run(never, constant(10_000, 9)))).toEqual({ error: rejection, at: 300 });
  });

  test('still counts an earlier queue time after an attempt that had none', async () => {
    const { run } = await setUpOutage({ maxWait: 600 });
    const calls: number[] = [];
    const task = () => sleep(calls.push(time()) === 1 ? 600 : 0).then(() => Promise.reject(boom));
    expect(await settle(run(task, constant(0, 9)))).toEqual({ error: boom, at: expect.closeTo(1_200, -1) });
    expect(calls).toHaveLength(2);
  });
});
