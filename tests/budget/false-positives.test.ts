// A false positive of the adaptive limiter may delay a run, but must not fail it.
import {
  BackOffRunner,
  ExponentialBackoffStrategy,
  RetryBudget,
  type RunnerOptions,
} from '../../src/index.js';
import { triggerOutage } from '../support/budget.js';
import { clock, outcomeOf, sleep, time, useFakeClock } from '../support/clock.js';
import { seeded } from '../support/random.cjs';
import { never } from '../support/tasks.js';
import { runScenario, createRateLimit, times, unavailable } from './scenario.js';

useFakeClock();
beforeEach(() => jest.spyOn(Math, 'random').mockImplementation(seeded(1)));

const createRunnerWith = (options: RunnerOptions) =>
  new BackOffRunner(new ExponentialBackoffStrategy(100, 5), { budget: new RetryBudget(), ...options });

const createFailingTask = (status: number) => () => sleep(5).then(() => Promise.reject({ status }));

/** Starts a run at each of the times. Returns, for each, whether it was served and how long it took. */
const startRunsAt = (runner: BackOffRunner, arrivals: number[], task: () => unknown) =>
  Promise.all(
    arrivals.map(async (arrival) => {
      await sleep(arrival);
      const start = time();
      const outcome = await outcomeOf(runner.run(task));
      return { isServed: !('error' in outcome), error: outcome.error, took: outcome.at - start };
    }),
  );

test('15 requests that always get a 500 cost no good call', async () => {
  const runner = createRunnerWith({ totalTimeout: 5_000 });
  void startRunsAt(
    runner,
    times(15, () => 0),
    createFailingTask(500),
  );
  const good = startRunsAt(runner, [1_500, ...times(400, (index) => 2_000 + index * 50)], () => sleep(5));
  await clock.tickAsync(30_000);
  expect((await good).filter(({ isServed }) => !isServed)).toEqual([]);
});

test('nor do requests that always get a 429 cost or delay the slow, good calls among them', async () => {
  const runner = createRunnerWith({});
  void startRunsAt(
    runner,
    times(120, (index) => index * 1_500),
    createFailingTask(429),
  );
  const good = startRunsAt(
    runner,
    times(180, (index) => index * 1_000),
    () => sleep(4_000),
  );
  await clock.tickAsync(200_000);
  expect((await good).filter(({ isServed, took }) => !isServed || took > 4_000)).toEqual([]);
});

test('a short outage of a flaky service serves callers with a deadline to within a point of no budget', async () => {
  async function served(budget: RetryBudget | false) {
    const start = time();
    const random = seeded(2);
    const successes = times(320, () => times(5, () => random() > 0.33));
    const admits = (caller: number, attempt: number) =>
      Math.abs(time() - start - 6_600) > 1_000 && successes[caller]![attempt - 1]!;
    const arrivals = times(320, (caller) => caller * 156);
    const scenario = { arrivals, admits, latency: 100, attempts: 5, options: { totalTimeout: 2_200 } };
    return (await runScenario(scenario, budget)).served;
  }
  const alone = await served(false);
  expect(await served(new RetryBudget())).toBeGreaterThanOrEqual(alone - 3);
});

test.each([100, 3_000])('a process that is frozen for 65 s after %d ms fails no run', async (frozenAt) => {
  const isWithinLimit = createRateLimit(50);
  const task = () => (isWithinLimit() ? sleep(20) : createFailingTask(429)());
  const runs = startRunsAt(
    createRunnerWith({}),
    times(800, () => 0),
    task,
  );
  await clock.tickAsync(frozenAt);
  clock.jump(65_000);
  await clock.tickAsync(60_000);
  expect((await runs).filter(({ isServed }) => !isServed)).toHaveLength(0);
});

test('under sustained overload, the queue length is bounded, and few runs make more than their first attempt', async () => {
  const budget = new RetryBudget();
  const isWithinLimit = createRateLimit(30);
  const task = jest.fn(() => (isWithinLimit() ? sleep(20) : createFailingTask(429)()));
  const runs = startRunsAt(
    createRunnerWith({ budget }),
    times(9_000, (index) => index * 15),
    task,
  );
  await clock.tickAsync(135_000);
  expect(budget.waiting).toBeLessThan(60_000 / 15);
  await clock.tickAsync(200_000);
  const errors = (await runs).flatMap(({ error }) => error ?? []);
  expect(errors.length).toBeGreaterThan(0);
  expect(errors).toEqual(errors.map(() => ({ status: 429 })));
  expect(task.mock.calls.length).toBeLessThan(1.25 * 9_000);
});

describe('with maxWait 0', () => {
  test('a service whose calls hang gets one probe at a time, and the other callers fail fast', async () => {
    const budget = new RetryBudget({ maxWait: 0 });
    const runner = createRunnerWith({ budget, attemptTimeout: 6_000 });
    const runs = startRunsAt(
      runner,
      times(100, (index) => index * 1_000),
      never,
    );
    await clock.tickAsync(99_000);
    expect(budget.status().state).toBe('down');
    await clock.tickAsync(10_000);
    const probes = (await runs).slice(40).filter(({ took }) => took > 0);
    expect(probes.length).toBeGreaterThanOrEqual(8);
    expect(probes.length).toBeLessThanOrEqual(10);
  });

  test.each([1, 5, 30])('%d calls that never settle do not keep it limited', async (hanging) => {
    const budget = new RetryBudget({ maxWait: 0 });
    const runner = createRunnerWith({ budget });
    await triggerOutage(budget);
    await clock.tickAsync(500);
    await runner.run(() => 'ok');
    times(hanging, () => runner.run(never));
    void startRunsAt(
      runner,
      times(600, (index) => index * 100),
      () => sleep(5),
    );
    await clock.tickAsync(60_100);
    expect(budget.status().state).toBe('healthy');
  });
});

test("one key's return to health leaves another's nested runs known", async () => {
  const budget = new RetryBudget({ minPerSecond: 0.2 });
  const runner = createRunnerWith({ budget, budgetKey: 'slow' });
  await triggerOutage(budget, 'slow');
  await triggerOutage(budget, 'quick');
  clock.tick(59_000);
  const nested = outcomeOf(
    runner.run(
      () => sleep(1_500).then(() => runner.run(() => Promise.reject(unavailable), { retryIf: () => false })),
      { retryIf: () => false },
    ),
  );
  await clock.tickAsync(1_000);
  expect(budget.status('quick').state).toBe('healthy');
  await clock.tickAsync(10_000);
  expect(await nested).toEqual({ error: unavailable, at: 60_500 });
});
