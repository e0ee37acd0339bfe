import { registerSignals, DeadlineEstimator } from '../../src/budget/queue/deadline-estimator.js';
import { RetryBudget } from '../../src/index.js';
import { triggerOutage } from '../support/budget.js';
import { clock, outcomeOf, settle, settleAmongOthers, sleep, time, useFakeClock } from '../support/clock.js';
import { seeded } from '../support/random.cjs';
import { setUp } from '../support/tasks.js';
import { setUpLimitedRunner, CONCURRENCY_OF_ONE, getStartTimes, createTimedTask } from './limited-runner.js';
import { times } from './scenario.js';

useFakeClock();
beforeEach(() => jest.spyOn(Math, 'random').mockImplementation(seeded(1)));

function createSignalAbortedIn(ms: number) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), ms);
  return controller.signal;
}

type Runner = ReturnType<typeof setUpLimitedRunner>['runner'];
type Work = () => Promise<unknown>;

test.each<[string, (runner: Runner, work: Work, signal: AbortSignal) => Promise<unknown>]>([
  ['an option', (runner, work, signal) => runner.run(work, { signal })],
  ["a wrapped call's argument", (runner, work, signal) => runner.wrap((_: object) => work())({ signal })],
  [
    "an outer attempt's",
    (runner, work, signal) =>
      setUp().runner.run((outer) => runner.run(work, { signal: outer.signal }), {
        signal,
        attemptTimeout: 30_000,
      }),
  ],
  [
    "an outer run's totalTimeout",
    (runner, work) =>
      setUp().runner.run(({ signal }) => runner.run(work, { signal }), { totalTimeout: 1_000 }),
  ],
])('under overload, most of the capacity serves callers whose deadline is %s', async (_, call) => {
  const { runner } = setUpLimitedRunner({ maxConcurrent: 5 });
  let served = 0;
  for (let caller = 0; caller < 1_000; caller++) {
    const signal = createSignalAbortedIn(1_000);
    const work = () => sleep(100).then(() => (served += signal.aborted ? 0 : 1));
    void outcomeOf(call(runner, work, signal));
    await clock.tickAsync(10);
  }
  await clock.runAllAsync();
  expect(served).toBeGreaterThanOrEqual(450);
});

test.each([
  ['one signal', (shutdown: AbortSignal) => shutdown],
  ['a signal for each run', () => new AbortController().signal],
])('a batch with %s that never aborts keeps its order', async (_, selectSignal) => {
  const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
  const { signal } = new AbortController();
  const batch = times(100, () => runner.run(createTimedTask(100), { signal: selectSignal(signal) }));
  expect(await getStartTimes(batch)).toEqual(times(100, (index) => 100 * index));
});

test('a batch with a shutdown signal keeps its order among callers who leave', async () => {
  const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
  times(30, () => outcomeOf(runner.run(createTimedTask(100), { signal: createSignalAbortedIn(1_000) })));
  await clock.tickAsync(600);
  times(30, () => outcomeOf(runner.run(createTimedTask(100), { signal: createSignalAbortedIn(1_000) })));
  const { signal } = new AbortController();
  const starts = (await getStartTimes(times(20, () => runner.run(createTimedTask(100), { signal }))))!;
  expect(starts).toEqual([...starts].sort((a, b) => a - b));
});

describe('behind an unconfirmed rate limit', () => {
  async function setUpUnconfirmedLimit() {
    const budget = new RetryBudget();
    await triggerOutage(budget);
    const { runner } = setUp({ budget });
    await settle(runner.run(() => 'ok'));
    // These take the permits, and never show what the service can do.
    times(50, () => runner.run(createTimedTask(3_000)));
    return { runner, since: time() };
  }

  test('a run with a signal of its own soon bypasses the adaptive limit', async () => {
    const { runner, since } = await setUpUnconfirmedLimit();
    const { value } = await settleAmongOthers(runner.run(time, { signal: new AbortController().signal }));
    expect(value! - since).toBeLessThan(1_000);
  });

  test("a run with an outer attempt's signal gives the guess a share of that attempt's time", async () => {
    const { runner, since } = await setUpUnconfirmedLimit();
    const outer = setUp({ attemptTimeout: 5_000 }).runner;
    const { value } = await settleAmongOthers(outer.run(({ signal }) => runner.run(time, { signal })));
    expect(value! - since).toBeGreaterThanOrEqual(500);
    expect(value! - since).toBeLessThanOrEqual(1_500);
  });

  test('runs that share a signal wait for a permit', async () => {
    const { runner, since } = await setUpUnconfirmedLimit();
    const { signal } = new AbortController();
    const starts = await getStartTimes(times(2, () => runner.run(time, { signal })));
    expect(Math.min(...starts!) - since).toBeGreaterThan(3_000);
  });

  test('the runs inside an attempt that bypassed the adaptive limit go with it', async () => {
    const { runner } = await setUpUnconfirmedLimit();
    const fanOut = () => Promise.all([time(), ...times(3, () => runner.run(time))]);
    const { value } = await settleAmongOthers(runner.run(fanOut, { totalTimeout: 2_000 }));
    expect(new Set(value).size).toBe(1);
  });
});

describe('a signal is due', () => {
  function registerSignalAt(now: number, runs = 1) {
    const controller = new AbortController();
    times(runs, (runId) => registerSignals([controller.signal], runId, now));
    return controller;
  }

  function createEstimatorAfterAborts(...lifetimes: [since: number, abortedAt: number][]) {
    const deadlines = new DeadlineEstimator();
    for (const [since, abortedAt] of lifetimes) {
      const controller = registerSignalAt(since);
      controller.abort();
      deadlines.recordAborts([controller.signal, registerSignalAt(since).signal], abortedAt);
      deadlines.recordAborts([controller.signal], abortedAt + 7);
    }
    return deadlines;
  }

  test.each([
    ['as soon as the latest was', 11_000, 11_000],
    ['once it has outlived that, as late as the longest', 11_001, 13_000],
    ['at the last moment of the longest', 13_000, 13_000],
    ['never, once it has outlived them all', 13_001, Infinity],
  ])('%s', (_, now, dueAt) => {
    expect(
      createEstimatorAfterAborts([0, 3_000], [3_000, 4_000]).estimateDeadline(
        [registerSignalAt(10_000).signal],
        'aborts',
        now,
      ),
    ).toBe(dueAt);
  });

  test('by no abort that is a minute old', () => {
    const deadlines = createEstimatorAfterAborts([0, 1_000]);
    expect(deadlines.estimateDeadline([registerSignalAt(60_999).signal], 'aborts', 60_999)).toBe(61_999);
    expect(deadlines.estimateDeadline([registerSignalAt(61_000).signal], 'aborts', 61_000)).toBe(Infinity);
  });

  test.each([
    ['timeouts', 'TimeoutError', 11_000],
    ['timeouts', 'AbortError', Infinity],
    ['aborts', 'AbortError', 11_000],
    ['assumption', 'AbortError', 11_000],
  ] as const)('on the basis of %s, after a lifetime of 1 s and a %s, at %d', (basis, name, dueAt) => {
    const deadlines = new DeadlineEstimator();
    const controller = registerSignalAt(0);
    controller.abort(new DOMException('Aborted', name));
    deadlines.recordAborts([controller.signal], 1_000);
    const signals = [registerSignalAt(10_500).signal, registerSignalAt(10_000).signal];
    expect(deadlines.estimateDeadline(signals, basis, 10_500)).toBe(dueAt);
  });

  test.each([
    ['assumption', 3_000, 3_000],
    ['assumption', 3_001, Infinity],
    ['aborts', 0, Infinity],
    ['timeouts', 0, Infinity],
  ] as const)('with no history, on the basis of %s at %d ms, at %d', (basis, now, dueAt) => {
    expect(new DeadlineEstimator().estimateDeadline([registerSignalAt(0).signal], basis, now)).toBe(dueAt);
  });

  test('by no assumption, once a lifetime has been recorded', () => {
    expect(
      createEstimatorAfterAborts([0, 1_000]).estimateDeadline(
        [registerSignalAt(1_000).signal],
        'assumption',
        2_001,
      ),
    ).toBe(Infinity);
  });

  test('by no abort of the other kind', () => {
    expect(
      createEstimatorAfterAborts([0, 1_000]).estimateDeadline(
        [registerSignalAt(1_000, 2).signal],
        'assumption',
        1_000,
      ),
    ).toBe(Infinity);
  });
});
