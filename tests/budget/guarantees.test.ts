// Workloads with unlike callers under one key, in which the budget must not cost a run its first attempt.
import { Lease } from '../../src/budget/limits/slot.js';
import { BudgetPermit } from '../../src/budget/permit.js';
import {
  BudgetRefusedError,
  RetryBudget,
  type RetryBudgetOptions,
  type RunnerOptions,
} from '../../src/index.js';
import { createRunner } from '../../src/config/index.js';
import { clock, outcomeOf, type Outcome, sleep, time, useFakeClock } from '../support/clock.js';
import { seeded } from '../support/random.cjs';
import { createRateLimit, times } from './scenario.js';

useFakeClock();
beforeEach(() => jest.spyOn(Math, 'random').mockImplementation(seeded(1)));

const createDefaultRunner = (limits: RetryBudgetOptions | false, options?: RunnerOptions) =>
  createRunner({ budget: limits && new RetryBudget(limits), ...options });

/** Responds after `latency` milliseconds: with a failure, if there is a `status`. */
async function respond(latency: number, status?: number, retryAfter?: number) {
  await sleep(latency);
  if (status) throw { status, headers: retryAfter ? { 'retry-after': String(retryAfter) } : {} };
}

/** Starts `count` runs, `interval` milliseconds apart. */
const startRuns = <T>(count: number, interval: number, start: (index: number) => Promise<T>) =>
  Promise.all(times(count, (index) => outcomeOf(sleep(index * interval).then(() => start(index)))));

/** Advances the clock until `promise` resolves, with no limit on the number of timers. */
async function waitFor<T>(promise: Promise<T>, advanceClock = () => clock.tickAsync(1_000)) {
  let isSettled = false;
  void promise.finally(() => (isSettled = true));
  while (!isSettled && time() < 3_600_000) await advanceClock();
  expect(isSettled).toBe(true);
  return promise;
}

const countFailures = (outcomes: Outcome<unknown>[]) =>
  outcomes.filter((outcome) => 'error' in outcome).length;

describe('every run gets its first attempt', () => {
  test('behind 50 runs that always get a 429 with Retry-After', async () => {
    const runner = createDefaultRunner({ maxConcurrent: 10 });
    const outcomes = await waitFor(
      startRuns(1_000, 0, (index) => runner.run(() => (index < 50 ? respond(50, 429, 5) : respond(50)))),
    );
    expect(countFailures(outcomes.slice(50))).toBe(0);
    expect(outcomes.filter(({ error }) => error instanceof BudgetRefusedError)).toEqual([]);
  });

  test('in a cooldown that outlasts its deadline', async () => {
    const runner = createDefaultRunner({}, { totalTimeout: 5_000 });
    const task = () => (time() >= 10_000 && time() < 10_300 ? respond(20, 503, 60) : respond(20));
    const outcomes = await waitFor(startRuns(4_500, 20, () => runner.run(task)));
    expect(countFailures(outcomes)).toBeLessThanOrEqual(15);
  });

  test('beside an endpoint that always returns 500', async () => {
    const runner = createDefaultRunner({});
    const [, healthy] = await waitFor(
      Promise.all([
        startRuns(500, 0, () => runner.run(() => respond(20, 500))),
        startRuns(900, 200, () => runner.run(() => respond(20), { totalTimeout: 3_000 })),
      ]),
    );
    expect(countFailures(healthy)).toBe(0);
  });
});

test('signals that are aborted only after their runs have settled cost no retries', async () => {
  const runner = createDefaultRunner({});
  const isWithinLimit = createRateLimit(20);
  const outcomes = await waitFor(
    startRuns(5_000, 0, () => {
      const controller = new AbortController();
      return runner
        .run(() => (isWithinLimit() ? respond(20) : respond(20, 429)), { signal: controller.signal })
        .finally(() => controller.abort());
    }),
  );
  expect(countFailures(outcomes)).toBeLessThanOrEqual(3);
}, 30_000);

describe('the queue is FIFO', () => {
  test('while that meets every deadline', async () => {
    const runner = createDefaultRunner({ maxConcurrent: 5 }, { totalTimeout: 10_000 });
    const start = () => runner.run(() => respond(100));
    const outcomes = (
      await waitFor(Promise.all([startRuns(400, 0, start), startRuns(2_400, 25, start)]))
    ).flat();
    expect(countFailures(outcomes)).toBe(0);
    expect(outcomes[399]!.at).toBe(8_000);
  });

  test('so lighter runs do not pass one that waits for its weight', async () => {
    const runner = createDefaultRunner(
      { maxWeight: { weight: 100_000, per: 60_000 } },
      { totalTimeout: 90_000 },
    );
    const light = startRuns(200, 1_000, () => runner.run(time, { weight: 700 }));
    const heavy = sleep(70_500).then(() => outcomeOf(runner.run(time, { weight: 95_000 })));
    await waitFor(light);
    // The window has capacity once it holds only 7 light runs.
    expect((await heavy).value! - 70_500).toBe(52_500);
  });
});

describe('under only a maxRate, nested runs go first', () => {
  const TEN_A_SECOND = { maxRate: { calls: 10, per: 1_000 } };

  test('so a shared login releases no burst of requests', async () => {
    const runner = createDefaultRunner(TEN_A_SECOND);
    let login: Promise<void> | undefined;
    const task = () => (login ??= sleep(5).then(() => runner.run(() => respond(50)))).then(time);
    const outcomes = await waitFor(startRuns(1_000, 0, () => runner.run(task)));
    const requestTimes = outcomes.map(({ value }) => value!);
    const countInSecond = (start: number) =>
      requestTimes.filter((at) => at >= start && at < start + 1_000).length;
    expect(countFailures(outcomes)).toBe(0);
    expect(Math.max(...requestTimes.map(countInSecond))).toBeLessThanOrEqual(20);
  });

  test('so no job times out or repeats a step', async () => {
    const runner = createDefaultRunner(TEN_A_SECOND, { attemptTimeout: 10_000 });
    const step = jest.fn(() => respond(50));
    async function runJob() {
      for (let index = 0; index < 3; index++) await runner.run(step);
    }
    expect(countFailures(await waitFor(startRuns(300, 0, () => runner.run(runJob))))).toBe(0);
    expect(step).toHaveBeenCalledTimes(900);
  });
});

test.each([
  ['from the start', 0],
  ['only after the baseline was learned', 9_000],
])(
  'event-loop lag %s is not taken for a slow service',
  async (_, lagStartsAt) => {
    async function measureMaxLatency(limits: RetryBudgetOptions | false) {
      const runner = createDefaultRunner(limits);
      const start = time();
      const task = () => (Math.abs(time() - start - 11_000) < 1_000 ? respond(20, 503) : respond(20));
      async function advanceWithLag() {
        await clock.tickAsync(200);
        if (time() - start < lagStartsAt) return clock.tickAsync(300);
        // Timers that were due during the jump fire at its end.
        return clock.jump(300);
      }
      const outcomes = await waitFor(
        startRuns(6_000, 10, () => runner.run(task)),
        advanceWithLag,
      );
      return Math.max(...outcomes.map(({ at }, index) => at - start - 10 * index));
    }
    const withoutBudget = await measureMaxLatency(false);
    expect(await measureMaxLatency({})).toBeLessThanOrEqual(withoutBudget + 1_500);
  },
  30_000,
);

test('the operations for nested runs under maxConcurrent are linear in their depth', async () => {
  const spies = [
    jest.spyOn(Lease.prototype, 'findActive'),
    jest.spyOn(Lease.prototype, 'findWaiter'),
    jest.spyOn(BudgetPermit.prototype, 'findUnreleased'),
    jest.spyOn(BudgetPermit.prototype, 'findUnreleasedOf'),
  ];
  async function countOperations(depth: number) {
    jest.clearAllMocks();
    const runner = createDefaultRunner({ maxConcurrent: 1 });
    const nest = (level: number): Promise<number> =>
      runner.run(() => Promise.resolve().then(() => (level < depth ? nest(level + 1) : level)));
    expect(await waitFor(Promise.all([nest(1), runner.run(() => 0)]))).toEqual([depth, 0]);
    return spies.reduce((sum, spy) => sum + spy.mock.calls.length, 0);
  }
  const shallowCount = await countOperations(100);
  expect(shallowCount).toBeGreaterThan(100);
  expect(await countOperations(1_000)).toBeLessThan(11 * shallowCount);
});
