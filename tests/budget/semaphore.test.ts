import { AsyncLocalStorage } from 'node:async_hooks';
import { RetryBudget, type RetryBudgetOptions } from '../../src/index.js';
import { triggerOutage, mockWarnings } from '../support/budget.js';
import { after, clock, settle, sleep, time, useFakeClock } from '../support/clock.js';
import { abortAt, failing, setUp } from '../support/tasks.js';
import { times, unavailable } from './scenario.js';

useFakeClock();
beforeEach(() => jest.spyOn(Math, 'random').mockReturnValue(0.5));

const CONCURRENCY_OF_ONE = { maxConcurrent: 1 };
const ONE_PER_SECOND = { maxRate: { calls: 1, per: 1_000 } };

function setUpLimitedRunner(limits: RetryBudgetOptions = CONCURRENCY_OF_ONE) {
  const budget = new RetryBudget(limits);
  const { runner } = setUp({ budget, retryIf: () => false });
  const on = <T>(budgetKey: string, task: () => T | Promise<T>) => runner.run(task, { budgetKey });
  return { budget, runner, on };
}

/** A task that takes `ms` milliseconds, and resolves with the time at which it began. */
const createTimedTask = (ms: number) => () => {
  const start = time();
  return sleep(ms).then(() => start);
};

const deadlockError = { message: expect.stringContaining('deadlock') };

const getResults = async (...runs: Promise<unknown>[]) => (await settle(Promise.all(runs))).value;

describe('a deadlock of two keys ends after a second, with one run rejected', () => {
  type On = ReturnType<typeof setUpLimitedRunner>['on'];

  test.each<[string, (on: On) => Promise<unknown>]>([
    ['with two nested runs', (on) => Promise.all([on('b', time), on('b', time)])],
    ['through a third key', (on) => on('c', () => on('b', time))],
    ['through a reentrant acquire', (on) => on('a', () => on('b', time))],
  ])('%s', async (_name, inner) => {
    const { on } = setUpLimitedRunner();
    const runs = [on('b', () => sleep(5).then(() => on('a', time))), on('a', () => inner(on))];
    const { value, at } = await settle(Promise.allSettled(runs));
    expect(value!.filter(({ status }) => status === 'rejected')).toMatchObject([{ reason: deadlockError }]);
    expect(at).toBe(1_005);
  });
});

describe('an attempt keeps its slot', () => {
  test('while it waits for a key whose own wait for another is over', async () => {
    const { on } = setUpLimitedRunner();
    await getResults(
      on('a', createTimedTask(10)),
      on('b', () => on('a', time)),
    );
    const runs = [on('b', createTimedTask(100)), on('a', () => on('b', createTimedTask(10))), on('a', time)];
    expect(await getResults(...runs)).toEqual([10, 110, 120]);
  });

  test('while it waits for a budget with no configured limits', async () => {
    const [{ runner }, other] = [setUpLimitedRunner(), setUpLimitedRunner({})];
    await triggerOutage(other.budget);
    const runs = [runner.run(() => other.runner.run(createTimedTask(10))), runner.run(time)];
    expect(await getResults(...runs)).toEqual([500, 510]);
  });

  test('when a run on another key, inside it, ends', async () => {
    const { on } = setUpLimitedRunner();
    expect(
      await getResults(
        on('a', () => on('b', time).then(createTimedTask(10))),
        on('a', time),
      ),
    ).toEqual([0, 10]);
  });

  test('and transfers it to each nested run in sequence, ahead of the queue', async () => {
    const { on } = setUpLimitedRunner();
    const outer = on('a', async () => [
      await on('a', createTimedTask(10)),
      await on('a', createTimedTask(10)),
    ]);
    expect(await getResults(outer, on('a', time))).toEqual([[0, 10], 20]);
  });
});

test('a slot that was transferred is freed by a nested run that outlives its parent', async () => {
  const { on } = setUpLimitedRunner();
  const [inner] = await on('a', () => [on('a', createTimedTask(10))]);
  expect(await getResults(inner!, on('a', createTimedTask(10)), on('a', time))).toEqual([0, 10, 20]);
});

test('a run that begins after the attempt around it has ended has no slot to re-enter', async () => {
  const { on } = setUpLimitedRunner();
  const first = on('a', () => [sleep(5).then(() => on('a', time))]);
  expect(
    await getResults(
      first.then(([late]) => late),
      on('a', createTimedTask(10)),
    ),
  ).toEqual([10, 0]);
});

test('an attempt that waited for another key still records its own outcome', async () => {
  const { on, budget } = setUpLimitedRunner();
  for (let call = 0; call < 8; call++) {
    const outer = () => on('b', time).then(failing(1, unavailable));
    await settle(Promise.allSettled([on('b', createTimedTask(1)), on('a', outer)]));
  }
  expect(budget.status('a').state).toBe('down');
});

describe('a slot that is passed down a long queue', () => {
  test('lets the event loop turn if the tasks block it', async () => {
    const { runner } = setUpLimitedRunner();
    let [done, doneBeforeTimer] = [0, Infinity];
    function block() {
      if (done++ === 0) after(0, () => (doneBeforeTimer = done));
      clock.now++;
    }
    await getResults(runner.run(createTimedTask(10)), ...times(500, () => runner.run(block)));
    expect(doneBeforeTimer).toBeLessThan(250);
  });

  test('costs quick tasks no timer for each hundred', async () => {
    const { runner } = setUpLimitedRunner();
    const runs = [runner.run(createTimedTask(10)), ...times(500, () => runner.run(time))];
    const timers = jest.spyOn(globalThis, 'setTimeout');
    await getResults(...runs);
    expect(timers.mock.calls.length).toBeLessThanOrEqual(2);
  });
});

describe('a key that was reset', () => {
  test('keeps a slot that is still held, however long ago that was', async () => {
    mockWarnings();
    const { runner, budget } = setUpLimitedRunner();
    const first = runner.run(createTimedTask(100_000));
    budget.reset();
    await clock.tickAsync(70_000);
    expect(await getResults(first, runner.run(time))).toEqual([0, 100_000]);
  });

  test('is evicted a minute later', async () => {
    const { on, budget } = setUpLimitedRunner();
    await on('a', time);
    clock.tick(30_000);
    budget.reset('a');
    clock.tick(59_999);
    expect(budget.getStatuses()).toHaveLength(1);
    clock.tick(1);
    expect(budget.getStatuses()).toEqual([]);
  });
});

test('a run that leaves the queue frees no slot', async () => {
  const { runner } = setUpLimitedRunner();
  const left = () => runner.run(time, { signal: abortAt(5) }).catch(String);
  expect(await getResults(runner.run(createTimedTask(10)), left(), runner.run(time))).toEqual([
    0,
    'stop',
    10,
  ]);
});

test('an attempt whose result is checked counts once towards a rate', async () => {
  const { runner } = setUpLimitedRunner({ maxRate: { calls: 2, per: 1_000 } });
  const run = () => runner.run(time, { retryIfResult: () => false });
  await run();
  expect(await getResults(run(), run())).toEqual([0, 1_000]);
});

test.each([
  [CONCURRENCY_OF_ONE, 2],
  [ONE_PER_SECOND, 2],
  [{}, 0],
])('under %j, AsyncLocalStorage follows %d steps of an attempt', async (limits, steps) => {
  let library!: typeof import('../../src/index.js');
  jest.isolateModules(() => (library = jest.requireActual('../../src/index.js')));
  const budget = new library.RetryBudget(limits);
  const runner = new library.BackOffRunner(new library.ImmediatelyFailingBackoffStrategy(), { budget });
  const on = jest.spyOn(AsyncLocalStorage.prototype, 'run');
  await runner.run(time, { retryIfResult: () => true }).catch(() => {});
  expect(on).toHaveBeenCalledTimes(steps);
});

test('a rate still holds after a permit has gone unused', async () => {
  const { runner } = setUpLimitedRunner(ONE_PER_SECOND);
  const caller = new AbortController();
  await runner.run(time);
  const aborted = runner.run(time, { signal: caller.signal }).catch(() => 'aborted');
  clock.tick(1_000);
  caller.abort();
  await aborted;
  expect(await getResults(...times(3, () => runner.run(time)))).toEqual([1_000, 2_000, 3_000]);
});

test('two keys that have waited for each other can do so again', async () => {
  const { on } = setUpLimitedRunner();
  const nested = (outer: string, inner: string) => on(outer, () => sleep(5).then(() => on(inner, time)));
  for (const at of [1_005, 2_010, 3_015]) {
    const runs = [nested('a', 'b'), nested('b', 'a')].map((run) => run.catch((error) => error));
    expect(await getResults(...runs)).toMatchObject([deadlockError, at]);
  }
});

test('an outage that is only suspected holds a run if a probe is due before its deadline', async () => {
  async function measureQueueTime(totalTimeout: number) {
    const { runner, budget } = setUpLimitedRunner({});
    await runner.run(time);
    while (budget.status().state === 'healthy') await runner.run(failing(1, unavailable)).catch(() => {});
    const start = time();
    return (await settle(runner.run(time, { totalTimeout }))).value! - start;
  }
  expect(await measureQueueTime(400)).toBe(80);
  expect(await measureQueueTime(2_000)).toBe(500);
});
