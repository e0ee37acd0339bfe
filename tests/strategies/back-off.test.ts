import {
  ConstantBackoffStrategy,
  DecorrelatedJitter,
  ExponentialBackoffStrategy,
  NoWaitingBackoffStrategy,
  PermanentError,
} from '../../src/index.js';
import { clock, settle, useFakeClock } from '../support/clock.js';
import { boom, exact, listenersOn } from '../support/tasks.js';

useFakeClock();
const strategy = new ExponentialBackoffStrategy(100, 5, exact);

test('waits the delay of the attempt', async () => {
  expect(await settle(strategy.backOff(4, boom))).toEqual({ at: 800 });
});

test.each([5, 6])('gives up at attempt %d of 5, at once, with the same error', async (attempt) => {
  const { error, at } = await settle(strategy.backOff(attempt, boom));
  expect(error).toBe(boom);
  expect(at).toBe(0);
});

test.each([2 ** 31 - 1, 2 ** 31, 2 ** 33])('waits %d ms in full', async (delay) => {
  expect(await settle(new ConstantBackoffStrategy(delay, 2, exact).backOff(1, boom))).toEqual({ at: delay });
});

test('1 s doubling waits 4,194,304 s after attempt 23', async () => {
  const uncapped = new ExponentialBackoffStrategy(1_000, 99, { ...exact, maxDelay: Infinity });
  expect(await settle(uncapped.backOff(23, boom))).toEqual({ at: 4_194_304_000 });
});

test('an abort ends the wait with its reason, also past the maximum timeout', async () => {
  const controller = new AbortController();
  const wait = new ConstantBackoffStrategy(2 ** 33, 2, exact).backOff(1, boom, { signal: controller.signal });
  clock.tick(2 ** 32);
  controller.abort('stop');
  expect(await settle(wait)).toEqual({ error: 'stop', at: 2 ** 32 });
  expect(listenersOn(controller.signal)).toBe(0);
});

test('a signal that is aborted already starts no wait', async () => {
  await expect(strategy.backOff(1, boom, { signal: AbortSignal.abort('stop') })).rejects.toBe('stop');
});

test('a finished wait leaves no listener', async () => {
  const { signal } = new AbortController();
  expect(await settle(strategy.backOff(1, boom, { signal }))).toEqual({ at: 100 });
  expect(listenersOn(signal)).toBe(0);
});

test('the sleep and the previous delay of the context are used', async () => {
  const sleep = jest.fn(async () => {});
  const decorrelated = new ConstantBackoffStrategy(100, 5, { jitter: new DecorrelatedJitter(() => 0.5) });
  await decorrelated.backOff(2, boom, { sleep, previousDelay: 300 });
  expect(sleep.mock.calls).toEqual([[500]]);
});

test('a zero delay needs no timer, but every fiftieth yields', async () => {
  const createNoWaitConfig = new NoWaitingBackoffStrategy(Infinity);
  for (let attempt = 1; attempt < 50; attempt++) await createNoWaitConfig.backOff(attempt, boom);
  const fiftieth = createNoWaitConfig.backOff(50, boom);
  expect(clock.countTimers()).toBe(1);
  await settle(fiftieth);
});

test('an invalid attempt rejects, and keeps the failure as its cause', async () => {
  const { error } = await settle(strategy.backOff(0, boom));
  expect(error).toEqual(new RangeError('attempt must be a whole number from 1; received 0', { cause: boom }));
  expect((error as Error).cause).toBe(boom);
  expect(Object.keys(error as Error)).toEqual([]);
});

test("a jitter's own error keeps its cause", async () => {
  const mistake = new Error('Mistake', { cause: 'its own' });
  const jitter = {
    jitter() {
      throw mistake;
    },
  };
  const backOff = new ConstantBackoffStrategy(1, 3, { jitter }).backOff(1, 'failure');
  await expect(backOff).rejects.toHaveProperty('cause', 'its own');
});

test('a PermanentError ends the loop at once, with its cause', async () => {
  class Declined extends PermanentError {}
  expect(await settle(strategy.backOff(1, new Declined(boom)))).toEqual({ error: boom, at: 0 });
});

test.each([
  [undefined, 100],
  [50, 100],
  [45_000.5, 45_001],
])('with a minDelay of %s it waits %d ms, whatever the cap', async (minDelay, at) => {
  expect(await settle(strategy.backOff(1, { status: 401 }, { minDelay }))).toEqual({ at });
});

test('a minDelay adds no attempt, and an invalid one is named', async () => {
  await expect(strategy.backOff(5, boom, { minDelay: 1 })).rejects.toBe(boom);
  await expect(strategy.backOff(1, boom, { minDelay: NaN })).rejects.toThrow('minDelay must be');
});
