import fc from 'fast-check';
import type { RetryBudgetOptions } from '../../src/index.js';
import { clock, settle, sleep, time, useFakeClock } from '../support/clock.js';
import { seeded } from '../support/random.cjs';
import { failing } from '../support/tasks.js';
import {
  setUpLimitedRunner,
  ONE_PER_SECOND,
  CONCURRENCY_OF_ONE,
  getStartTimes,
  createTimedTask,
} from './limited-runner.js';
import { times } from './scenario.js';

useFakeClock();
beforeEach(() => jest.spyOn(Math, 'random').mockImplementation(seeded(1)));

type Nest = (
  run: <T>(task: () => T | Promise<T>, key?: string) => Promise<T>,
  call: () => Promise<void>,
) => Promise<unknown>;

test.each<[string, Nest]>([
  ['three deep', (run, call) => run(() => sleep(1).then(() => run(() => run(call))))],
  ['one after another', (run, call) => run(() => run(call).then(() => run(call)))],
  ['side by side', (run, call) => run(() => Promise.all([run(call), run(call), run(call)]))],
  ["before the outer attempt's own call", (run, call) => run(() => run(call).then(call))],
  [
    'side by side, before its own call',
    (run, call) => run(() => Promise.all([run(call), run(call)]).then(call)),
  ],
  [
    'whose middle one ends first',
    (run, call) =>
      run(() =>
        run(() => [run(call)])
          .then(([inner]) => inner)
          .then(call),
      ),
  ],
  ['through another key', (run, call) => run(() => run(() => run(call), 'other'))],
  ['that outlive the outer attempt', (run, call) => run(() => [run(call)]).then(([inner]) => inner)],
])('nested runs %s neither deadlock nor pass the limit', async (_name, nest) => {
  for (const maxConcurrent of [1, 3]) {
    const { runner } = setUpLimitedRunner({ maxConcurrent });
    let [running, max] = [0, 0];
    async function call() {
      max = Math.max(max, ++running);
      await sleep(10);
      running--;
    }
    const run = <T>(task: () => T | Promise<T>, budgetKey?: string) => runner.run(task, { budgetKey });
    expect(await settle(Promise.all(times(10, () => nest(run, call))))).toHaveProperty('value');
    expect(max).toBe(maxConcurrent);
  }
});

test('nested runs on two keys that wait for each other do not deadlock', async () => {
  const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
  const nested = (outer: string, inner: string) =>
    runner.run(() => sleep(5).then(() => runner.run(createTimedTask(10), { budgetKey: inner })), {
      budgetKey: outer,
    });
  expect(await getStartTimes([nested('a', 'b'), nested('b', 'a')])).toEqual([1_110, 1_005]);
  expect(await getStartTimes([nested('a', 'b'), nested('a', 'b')])).toEqual([1_125, 1_140]);
});

test('an attempt keeps its slot while it merely waits for another key', async () => {
  const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
  void runner.run(createTimedTask(100), { budgetKey: 'other' });
  const outer = runner.run(() => runner.run(createTimedTask(10), { budgetKey: 'other' }));
  expect(await getStartTimes([outer, runner.run(createTimedTask(1))])).toEqual([100, 110]);
});

test('nested runs in retryIfResult do not deadlock', async () => {
  const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
  expect(await settle(runner.run(failing(0), { retryIfResult: () => runner.run(() => false) }))).toEqual({
    value: 'ok',
    at: 0,
  });
});

test('nested runs each count towards a rate, and a nested one goes before the queue', async () => {
  const { runner } = setUpLimitedRunner({ ...ONE_PER_SECOND, ...CONCURRENCY_OF_ONE });
  const outer = runner.run(() => sleep(5).then(() => runner.run(createTimedTask(1))));
  expect(await getStartTimes([outer, runner.run(createTimedTask(1))])).toEqual([1_250, 2_251]);
});

function setUpKeys(limits: RetryBudgetOptions) {
  const { runner } = setUpLimitedRunner(limits);
  return <T>(budgetKey: string, task: () => T | Promise<T>) => runner.run(task, { budgetKey });
}

test('nested runs do not deadlock when a transferred slot comes back to an attempt that waits for another key', async () => {
  const run = setUpKeys(CONCURRENCY_OF_ONE);
  const first = run('b', () => sleep(5).then(() => run('a', createTimedTask(1))));
  const second = run('a', () => Promise.all([run('a', createTimedTask(10)), run('b', createTimedTask(1))]));
  expect(await settle(Promise.all([first, second]))).toMatchObject({ value: [1_115, [0, 1_010]] });
});

test('a wait that is over is no sign of a deadlock', async () => {
  const run = setUpKeys(CONCURRENCY_OF_ONE);
  void run('c', createTimedTask(10));
  void run('b', () => run('c', createTimedTask(1)).then(createTimedTask(89)));
  await clock.tickAsync(50);
  const outer = () => run('a', () => run('b', createTimedTask(1)).then(createTimedTask(50)));
  const starts = await getStartTimes([outer(), outer()]);
  expect(starts![1]! - starts![0]!).toBe(51);
});

test('an attempt whose nested run waited for the rate has its slot again', async () => {
  const run = setUpKeys({ ...CONCURRENCY_OF_ONE, maxRate: { calls: 1, per: 20 } });
  const outer = () => run('a', () => run('a', createTimedTask(1)).then(createTimedTask(100)));
  expect(await getStartTimes([outer(), outer()])).toEqual([26, 152]);
});

interface Tree {
  key: string;
  duration: number;
  totalTimeout: number;
  inner: Tree[];
}

function trees(keys: string[], timeouts: number[], depth = 2): fc.Arbitrary<Tree[]> {
  const tree = fc.record({
    key: fc.constantFrom(...keys),
    duration: fc.integer({ min: 1, max: 20 }),
    totalTimeout: fc.constantFrom(...timeouts),
    inner: depth ? trees(keys, timeouts, depth - 1) : fc.constant([]),
  });
  return fc.array(tree, { maxLength: 3 });
}

/** Each attempt makes a call, awaits its nested runs side by side, and makes another call. */
async function runTrees(roots: Tree[], maxConcurrent: number) {
  const { runner } = setUpLimitedRunner({ maxConcurrent }, { retryIf: () => false });
  let [running, max] = [0, 0];
  async function call(duration: number) {
    max = Math.max(max, ++running);
    await sleep(duration);
    running--;
  }
  const runAll = (siblings: Tree[]): Promise<unknown> =>
    Promise.allSettled(
      siblings.map(({ key, duration, totalTimeout, inner }) =>
        runner.run(
          () =>
            call(duration)
              .then(() => runAll(inner))
              .then(() => call(duration)),
          { budgetKey: key, totalTimeout },
        ),
      ),
    );
  const executed = jest.fn();
  void runAll(roots).then(executed);
  await clock.runAllAsync();
  expect(executed).toHaveBeenCalled();
  expect(runner.budget!.waiting).toBe(0);
  return { runner, max };
}

test('on one key, no tree of runs passes the limit', async () => {
  await fc.assert(
    fc.asyncProperty(trees(['a'], [Infinity]), fc.constantFrom(1, 2, 3), async (roots, limit) => {
      expect((await runTrees(roots, limit)).max).toBeLessThanOrEqual(limit);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('on several keys and with deadlines, every tree settles, and leaves each slot free', async () => {
  const forest = trees(['a', 'b', 'c'], [Infinity, Infinity, Infinity, 45]);
  await fc.assert(
    fc.asyncProperty(forest, fc.constantFrom(1, 2), async (roots, limit) => {
      const { runner } = await runTrees(roots, limit);
      for (const budgetKey of ['a', 'b', 'c']) {
        runner.budget!.reset();
        const now = time();
        const starts = await getStartTimes(
          times(limit + 1, () => runner.run(createTimedTask(5), { budgetKey })),
        );
        expect(starts).toEqual([...times(limit, () => now), now + 5]);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('transactions that hold pooled connections all finish their inner queries', async () => {
  const { runner } = setUpLimitedRunner({ maxConcurrent: 10 });
  const pool = setUpLimitedRunner({ maxConcurrent: 10 }).runner;
  const query = runner.wrap(createTimedTask(5));
  const transaction = runner.wrap(() => pool.run(() => Promise.all([query(), query()])));
  expect(await settle(Promise.all(times(100, () => transaction())))).toMatchObject({ at: 100 });
});

test('attempts that await one cached fan-out all finish', async () => {
  const { runner } = setUpLimitedRunner({ maxConcurrent: 5 });
  const load = runner.wrap(createTimedTask(5));
  let cached: Promise<unknown> | undefined;
  const call = () => runner.run(() => sleep(1).then(() => (cached ??= Promise.all([load(), load()]))));
  expect(await settle(Promise.all(times(6, call)))).toMatchObject({ at: 12 });
});

test('a fan-out opens no more outer attempts than there are slots, so none times out', async () => {
  const { runner } = setUpLimitedRunner({ maxConcurrent: 10 }, { attemptTimeout: 2_000 });
  const call = () => runner.run(() => Promise.all(times(3, () => runner.run(createTimedTask(50)))));
  expect(await settle(Promise.all(times(300, call)))).toHaveProperty('value');
});

test('work that is not awaited adds at most one call for each slot', async () => {
  const { runner } = setUpLimitedRunner({ maxConcurrent: 10 });
  let [running, max] = [0, 0];
  async function call(duration: number) {
    max = Math.max(max, ++running);
    await sleep(duration);
    running--;
  }
  function task() {
    times(2, () => runner.run(() => call(5)));
    return call(500);
  }
  await settle(Promise.all(times(100, () => runner.run(task))));
  expect(max).toBeLessThanOrEqual(20);
});

test('the runs inside an attempt keep their order, and use a free slot before new work does', async () => {
  const { runner } = setUpLimitedRunner({ maxConcurrent: 2 });
  void runner.run(createTimedTask(5));
  const outer = runner.run(() =>
    sleep(1).then(() => Promise.all(times(3, () => runner.run(createTimedTask(10))))),
  );
  const newRun = runner.run(createTimedTask(1));
  expect(await settle(Promise.all([outer, newRun]))).toMatchObject({ value: [[1, 5, 11], 15] });
});

test('a run outside a circle of keys gets no slot from it', async () => {
  const run = setUpKeys(CONCURRENCY_OF_ONE);
  const callBThenWork = (duration: number) =>
    run('a', () => run('b', createTimedTask(0)).then(createTimedTask(duration)));
  void run('b', () => sleep(1_000).then(() => run('a', createTimedTask(0))));
  const { value } = await settle(run('x', () => Promise.all([callBThenWork(100), callBThenWork(5)])));
  expect(value![1] - value![0]).toBeGreaterThanOrEqual(100);
});
