import {
  BackOffRunner,
  type BackoffStrategy,
  BudgetRefusedError,
  ConstantBackoffStrategy,
  RetryBudget,
  type RetryBudgetOptions,
  type RunnerOptions,
} from '../../src/index.js';
import { triggerOutage } from '../support/budget.js';
import {
  after,
  clock,
  libraryTimers,
  outcomeOf,
  settle,
  sleep,
  time,
  useFakeClock,
} from '../support/clock.js';
import { abortAt, boom, exact, failing, never, setUp } from '../support/tasks.js';
import { times } from './scenario.js';

useFakeClock();

const once = new ConstantBackoffStrategy(0, 1);
const rejection = expect.any(BudgetRefusedError);

/** A budget whose service went down at time 0, and a runner with three attempts. */
async function setUpOutage(
  options?: RetryBudgetOptions,
  runnerOptions?: RunnerOptions,
  strategy?: BackoffStrategy,
) {
  const budget = new RetryBudget(options);
  await triggerOutage(budget);
  return { budget, ...setUp({ budget, ...runnerOptions }, strategy) };
}

const NO_PROBES = { minPerSecond: 1e-6 };

describe('a healthy service', () => {
  test('delays no run and starts no timer', async () => {
    const { runner } = setUp({ budget: new RetryBudget() });
    const spy = jest.spyOn(globalThis, 'setTimeout');
    await Promise.all(times(500, () => runner.run(() => 'ok')));
    expect(spy).not.toHaveBeenCalled();
  });

  test('is not limited for one request that always fails', async () => {
    const onChange = jest.fn();
    const { runner } = setUp({ budget: new RetryBudget({ onChange }) }, new ConstantBackoffStrategy(1, 200));
    await settle(runner.run(failing()));
    expect(onChange).not.toHaveBeenCalled();
  });
});

describe('an outage', () => {
  test('holds first attempts, probes twice a second, and drains at the recovery', async () => {
    const onChange = jest.fn();
    const { budget, runner } = await setUpOutage({ onChange });
    const calls: number[] = [];
    const task = () => {
      calls.push(time());
      if (time() < 2_000) throw boom;
    };
    const runs = Promise.all(times(10, () => runner.run(task)));
    expect(budget.status()).toEqual({ state: 'down', waiting: 10 });
    expect(budget.waiting).toBe(10);
    expect((await settle(runs)).at).toBeLessThan(3_000);
    expect(calls.slice(0, 4)).toEqual([500, 1_000, 1_500, 2_000]);
    expect(onChange.mock.calls.map(([{ state }]) => state)).toEqual(['down', 'limited', 'healthy']);
  });

  test.each([
    [10, 100],
    [0, 10_000],
  ])('with minPerSecond %d, the first probe goes at %d ms', async (minPerSecond, at) => {
    const { runner } = await setUpOutage({ minPerSecond });
    expect(await settle(runner.run(failing(0)))).toEqual({ value: 'ok', at });
  });

  test('a last attempt is not spent as a probe while others come by', async () => {
    const { budget, runner } = await setUpOutage();
    const task = () => (time() < 6_000 ? Promise.reject(boom) : 'ok');
    const last = new BackOffRunner(once, { budget }).run(task);
    const others = times(7, (index) => sleep(index * 900).then(() => runner.run(task)));
    const { value } = await settle(Promise.allSettled([last, ...others]));
    expect(value![0]).toEqual({ status: 'fulfilled', value: 'ok' });
  });

  test('a long queue is drained in batches of 100, with a timer between', async () => {
    const { budget, runner } = await setUpOutage();
    const runs = Promise.all(times(6_000, () => runner.run(() => 'ok')));
    const batchSizes = [];
    while (budget.waiting) {
      const before = budget.waiting;
      await clock.nextAsync();
      await new Promise(setImmediate);
      batchSizes.push(before - budget.waiting);
    }
    await runs;
    expect(Math.max(...batchSizes)).toBe(100);
  });
});

describe('giving up', () => {
  test('takes a minute by default, after which the run makes its first attempt and keeps its own error', async () => {
    const { runner, reasons } = await setUpOutage(NO_PROBES);
    const task = failing();
    expect(await settle(runner.run(task))).toEqual({ error: boom, at: 60_100 });
    expect(task).toHaveBeenCalledTimes(1);
    expect(reasons).toEqual(['budget']);
  });

  test('a run with no attempt gets no error of another', async () => {
    const { runner } = await setUpOutage({ maxWait: 100 });
    const outcome = await settle(runner.run(failing()));
    expect(outcome).toEqual({ error: rejection, at: 100 });
    expect(outcome.error).not.toHaveProperty('cause');
  });

  test.each([5, 101])(
    'a retry waits until a strategy of %d attempts would have, with a margin',
    async (attempts) => {
      const { runner } = await setUpOutage(
        NO_PROBES,
        {},
        new ConstantBackoffStrategy(19_999, attempts, exact),
      );
      // The first back-off delay is not queue time.
      expect((await settle(runner.run(failing()))).at).toBe(19_999 + (attempts - 2) * 25_000);
    },
  );

  test('never comes for unlimited attempts', async () => {
    const { runner } = await setUpOutage(
      NO_PROBES,
      { signal: abortAt(1e7) },
      new ConstantBackoffStrategy(0, Infinity),
    );
    expect(await settle(runner.run(failing()))).toEqual({ error: 'stop', at: 1e7 });
  });

  test('is left to a strategy whose end cannot be foreseen', async () => {
    const opaque = {
      backOff: (attempt: number, error: unknown) => (attempt < 3 ? sleep(10) : Promise.reject(error)),
    };
    const { runner } = await setUpOutage(NO_PROBES, {}, opaque);
    expect(await settle(runner.run(failing(2)))).toMatchObject({ value: 'ok', at: 60_020 });
  });

  test('a jitter that throws fails its own run, and not the timer', async () => {
    const jitter = { jitter: () => JSON.parse('') };
    const { runner, reasons } = await setUpOutage(
      NO_PROBES,
      {},
      new ConstantBackoffStrategy(1, 3, { jitter }),
    );
    await settle(runner.run(failing()));
    expect(reasons).toEqual(['callback-failed']);
  });

  test('maxWait counts all the time in the queue, and the run keeps its own error', async () => {
    const { runner, reasons } = await setUpOutage({ maxWait: 600 });
    expect(await settle(runner.run(failing()))).toEqual({ error: boom, at: 500 + 100 + 100 });
    expect(reasons).toEqual(['budget']);
  });

  test('maxWaiting rejects the next run at once', async () => {
    const { runner } = await setUpOutage({ maxWaiting: 1 });
    const { value } = await settle(Promise.all(times(2, () => outcomeOf(runner.run(failing(0))))));
    expect(value).toEqual([
      { value: 'ok', at: 500 },
      { error: rejection, at: 0 },
    ]);
  });

  test.each<[string, unknown, number, () => RunnerOptions]>([
    ['aborted', 'stop', 150, () => ({ signal: abortAt(150) })],
    // The first attempt is at 200 ms, and the retry is queued at 300 ms.
    ['deadline', boom, 400, () => ({ totalTimeout: 400 })],
  ])('the queue is left at once when %s', async (reason, error, at, options) => {
    const { budget, runner, reasons } = await setUpOutage({}, options());
    expect(await settle(runner.run(failing()))).toEqual({ error, at });
    expect(reasons).toEqual([reason]);
    expect(budget.waiting).toBe(0);
  });

  test("a closed runner's runs get their one attempt", async () => {
    const { runner } = await setUpOutage();
    after(150, () => runner.close());
    expect(await settle(runner.run(failing(0)))).toEqual({ value: 'ok', at: 150 });
  });

  test.each([
    [undefined, [true]],
    [true, []],
  ])('with unref %s, a queued run keeps the process alive: %j', async (unref, expected) => {
    const { runner } = await setUpOutage({}, { unref });
    const spy = jest.spyOn(globalThis, 'setTimeout');
    const run = runner.run(failing(0));
    expect(spy.mock.results.map(({ value }) => value.hasRef()).filter(Boolean)).toEqual(expected);
    await settle(run);
  });

  test('a queued run keeps the process alive beside one that does not', async () => {
    const { runner } = await setUpOutage({}, { unref: true });
    const spy = jest.spyOn(globalThis, 'setTimeout');
    const runs = [runner.run(failing(0)), runner.run(failing(0), { unref: false })];
    expect(spy.mock.results.filter(({ value }) => value.hasRef())).toHaveLength(1);
    await settle(Promise.all(runs));
  });
});

describe('maxWait 0', () => {
  test('rejects first attempts while down, and a failed probe before its back-off', async () => {
    const { runner } = await setUpOutage({ maxWait: 0 });
    expect(await settle(runner.run(failing(0)))).toEqual({ error: rejection, at: 0 });
    clock.tick(500);
    expect(await settle(runner.run(failing(1)))).toEqual({ error: boom, at: 500 });
  });

  test('lets every first attempt through once a probe is successful', async () => {
    const { budget, runner } = await setUpOutage({ maxWait: 0 });
    clock.tick(500);
    await runner.run(failing(0));
    expect(budget.status().state).toBe('limited');
    expect(await Promise.all(times(50, () => runner.run(failing(0))))).toHaveLength(50);
  });
});

describe('keys', () => {
  test('each has a state of its own', async () => {
    const onChange = jest.fn();
    const budget = new RetryBudget({ onChange });
    await triggerOutage(budget, 'dead');
    expect(await settle(setUp({ budget }).runner.run(failing(0), { budgetKey: 'alive' }))).toMatchObject({
      at: 0,
    });
    expect(budget.status()).toEqual({ state: 'healthy', waiting: 0 });
    expect(budget.getStatuses()).toEqual([
      { key: 'dead', state: 'down', waiting: 0 },
      { key: 'alive', state: 'healthy', waiting: 0 },
    ]);
    expect(onChange.mock.calls).toEqual([[{ key: 'dead', state: 'down' }]]);
  });

  test('an idle one is evicted after a minute, with no timer', async () => {
    const onChange = jest.fn();
    const { budget } = await setUpOutage({ onChange });
    clock.tick(59_999);
    expect(budget.status().state).toBe('down');
    expect(libraryTimers()).toBe(0);
    clock.tick(1);
    expect(budget.status().state).toBe('healthy');
    expect(budget.getStatuses()).toEqual([]);
    expect(onChange).toHaveBeenLastCalledWith({ key: undefined, state: 'healthy' });
  });

  test('a large number of healthy ones is evicted at once, but not those with failures or in use', async () => {
    const { budget, runner } = await setUpOutage();
    void runner.run(never, { budgetKey: 'busy' });
    for (let key = 0; key < 2_500; key++) await runner.run(() => 'ok', { budgetKey: String(key) });
    const keys = budget.getStatuses().map(({ key }) => key);
    expect(keys.length).toBeLessThan(1_000);
    expect(keys.slice(0, 2)).toEqual([undefined, 'busy']);
  });

  test('must be strings', () => {
    expect(() => new RetryBudget().status(5 as never)).toThrow('key must be a string; received 5');
  });
});

test('a listener that throws or has left disturbs no run', async () => {
  const printed = jest.spyOn(console, 'error').mockImplementation();
  const budget = new RetryBudget({ onChange: () => JSON.parse('') });
  const listener = jest.fn();
  budget.subscribe(listener);
  budget.subscribe(listener)();
  await triggerOutage(budget);
  expect(printed.mock.calls.length).toBe(1);
  expect(listener.mock.calls.length).toBe(1);
});

describe('nothing stalls the queue', () => {
  test("a nested run takes over the outer attempt's permit", async () => {
    const { runner } = await setUpOutage();
    expect(await settle(runner.run(() => runner.run(failing(0))))).toEqual({ value: 'ok', at: 500 });
  });

  test('but not a permit of another key', async () => {
    const { budget, runner } = await setUpOutage();
    clock.tick(300);
    await triggerOutage(budget, 'other');
    const inner = () => runner.run(failing(0), { budgetKey: 'other' });
    expect(await settle(runner.run(inner))).toEqual({ value: 'ok', at: 800 });
  });

  test('attempts that never end count as successful', async () => {
    const { budget, runner } = await setUpOutage();
    const connect = jest.fn(never);
    times(300, () => runner.run(connect));
    await clock.tickAsync(20_000);
    expect(connect.mock.calls.length).toBe(300);
    expect(budget.waiting).toBe(0);
  });

  test('a stream counts as successful at its first item', async () => {
    const { budget, runner } = await setUpOutage();
    const streams = times(50, () => runner.iterate(() => [1, 2]));
    expect((await settle(Promise.all(streams.map((stream) => stream.next())))).at).toBeLessThan(2_000);
    expect(budget.status().state).toBe('healthy');
  });
});
