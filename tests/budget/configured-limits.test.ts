import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import {
  BackOffRunner,
  BudgetRefusedError,
  ConstantBackoffStrategy,
  RetryBudget,
  type RetryBudgetOptions,
  type RunnerOptions,
} from '../../src/index.js';
import { triggerOutage, mockWarnings } from '../support/budget.js';
import { after, clock, outcomeOf, settle, sleep, time, useFakeClock } from '../support/clock.js';
import { seeded } from '../support/random.cjs';
import { abortAt, boom, collect, failing, never } from '../support/tasks.js';
import {
  setUpLimitedRunner,
  ONE_PER_SECOND,
  CONCURRENCY_OF_ONE,
  getStartTimes,
  createTimedTask,
} from './limited-runner.js';
import { runScenario, createRateLimit, times } from './scenario.js';

useFakeClock();
beforeEach(() => jest.spyOn(Math, 'random').mockImplementation(seeded(1)));

const rejection = expect.any(BudgetRefusedError);

test.each<[RetryBudgetOptions, number[]]>([
  [{ maxConcurrent: 2 }, [0, 0, 30, 30, 60]],
  [{ maxRate: { calls: 3, per: 1_000 } }, [0, 0, 0, 1_030, 1_030]],
  [{ maxRate: { calls: 1, per: 100 } }, [0, 125, 250, 375, 500]],
  [{ maxConcurrent: 1, maxRate: { calls: 2, per: 100 } }, [0, 30, 125, 155, 250]],
])('under %j, five calls of 30 ms start at %j, and the state stays healthy', async (limits, starts) => {
  const onChange = jest.fn();
  const { runner } = setUpLimitedRunner({ ...limits, onChange });
  expect(await getStartTimes(times(5, () => runner.run(createTimedTask(30))))).toEqual(starts);
  expect(onChange).not.toHaveBeenCalled();
});

test('each key has limits of its own', async () => {
  const { runner } = setUpLimitedRunner(ONE_PER_SECOND);
  expect(
    await getStartTimes([...'aab'].map((budgetKey) => runner.run(createTimedTask(1), { budgetKey }))),
  ).toEqual([0, 1_001, 0]);
});

test('retries count', async () => {
  expect(await settle(setUpLimitedRunner(ONE_PER_SECOND).runner.run(failing(2)))).toEqual({
    value: 'ok',
    at: 2_000,
  });
});

test('the window counts from when a task has started, however long its first step takes', async () => {
  const { runner } = setUpLimitedRunner(ONE_PER_SECOND);
  await runner.run(() => clock.tick(300));
  expect(await getStartTimes([runner.run(createTimedTask(1))])).toEqual([1_300]);
});

test('a permit that goes unused takes no capacity', async () => {
  const { runner } = setUpLimitedRunner({ maxRate: { calls: 2, per: 1_000 } });
  const caller = new AbortController();
  const signals = [undefined, undefined, caller.signal, undefined, undefined];
  const runs = signals.map((signal) => runner.run(createTimedTask(1), { signal }).catch(() => -1));
  clock.tick(1_250);
  caller.abort();
  expect(await getStartTimes(runs)).toEqual([0, 0, -1, 1_250, 1_250]);
});

test.each<[RetryBudgetOptions, number]>([
  [{ maxRate: { calls: 1, per: 3_599_999 } }, 1],
  [CONCURRENCY_OF_ONE, 3_600_000],
])('under %j, a run is not rejected for waiting an hour', async (limits, duration) => {
  mockWarnings();
  const { runner } = setUpLimitedRunner(limits);
  expect(await getStartTimes(times(2, () => runner.run(createTimedTask(duration))))).toEqual([0, 3_600_000]);
});

describe.each([CONCURRENCY_OF_ONE, ONE_PER_SECOND])('behind a call of a second, under %j,', (limits) => {
  function setUpBusyRunner(more: RetryBudgetOptions = {}, options?: RunnerOptions) {
    const setup = setUpLimitedRunner({ ...limits, ...more });
    void setup.runner.run(createTimedTask(1_000));
    return { ...setup, runner: setup.runner.with(options ?? {}) };
  }

  test.each<[string, RetryBudgetOptions, () => RunnerOptions, object]>([
    ['deadline', {}, () => ({ totalTimeout: 500 }), { error: rejection, at: 500 }],
    ['aborted', {}, () => ({ signal: abortAt(200) }), { error: 'stop', at: 200 }],
    ['budget', { maxWait: 300 }, () => ({}), { error: rejection, at: 300 }],
    ['budget', { maxWait: 0 }, () => ({}), { error: rejection, at: 0 }],
    ['budget', { maxWaiting: 0 }, () => ({}), { error: rejection, at: 0 }],
  ])('a run ends for the reason %s, with %j', async (reason, more, options, outcome) => {
    const { runner, reasons } = setUpBusyRunner(more, options());
    expect(await settle(runner.run(failing(0)))).toEqual(outcome);
    expect(reasons).toEqual([reason]);
  });

  test('close() rejects the queue and later runs, until there is capacity', async () => {
    const { runner, reasons } = setUpBusyRunner();
    after(100, () => runner.close());
    const runs = [0, 200, 1_251].map((at) => outcomeOf(sleep(at).then(() => runner.run(failing(0)))));
    expect((await settle(Promise.all(runs))).value).toEqual([
      { error: rejection, at: 100 },
      { error: rejection, at: 200 },
      { value: 'ok', at: 1_251 },
    ]);
    expect(reasons).toEqual(['closed', 'closed']);
  });

  test('a call whose stream is flowing is rejected, as it can neither wait nor pass', async () => {
    const send = setUpBusyRunner().runner.wrap((_stream: PassThrough) => 'ok');
    expect(await settle(send(new PassThrough().resume()))).toEqual({ error: rejection, at: 0 });
  });

  test('reset() admits no run', async () => {
    const { runner, budget } = setUpBusyRunner();
    const run = runner.run(createTimedTask(1));
    budget.reset();
    expect(await getStartTimes([run])).toEqual([limits === ONE_PER_SECOND ? 1_250 : 1_000]);
  });
});

test('a key that is idle, or one of many, keeps its longest window', async () => {
  const { runner, budget } = setUpLimitedRunner({
    maxRate: [ONE_PER_SECOND.maxRate, { calls: 1, per: 600_000 }],
  });
  for (let key = 0; key < 1_100; key++) await runner.run(failing(0), { budgetKey: String(key) });
  clock.tick(120_000);
  expect(await getStartTimes([runner.run(createTimedTask(1), { budgetKey: '0' })])).toEqual([600_000]);
  expect(budget.getStatuses()).toHaveLength(1);
});

test('a key is dropped once its window is empty', async () => {
  const { runner, budget } = setUpLimitedRunner({ maxRate: { calls: 1, per: 60_000 } });
  await runner.run(failing(0));
  clock.tick(60_000);
  expect(budget.getStatuses()).toEqual([]);
});

test('a key that keeps its window discards its adaptive state', async () => {
  const budget = new RetryBudget({ maxRate: { calls: 100, per: 600_000 } });
  await triggerOutage(budget);
  clock.tick(60_000);
  expect(budget.status().state).toBe('healthy');
});

describe('a slot is freed', () => {
  test('at a timeout, though the task goes on', async () => {
    const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
    runner.run(never, { attemptTimeout: 50, retryIf: () => false }).catch(() => {});
    expect(await getStartTimes([runner.run(createTimedTask(1))])).toEqual([50]);
  });

  test("at a stream's first item, so the loop may make calls of its own", async () => {
    const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
    const rows = collect(
      runner.iterate(() => [1, 2]),
      () => runner.run(createTimedTask(10)),
    );
    expect(await settle(rows)).toEqual({ value: [1, 2], at: 20 });
  });

  test('before the filters, which may make calls too', async () => {
    const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
    const retryIf = () => runner.run(() => true);
    expect(await settle(runner.run(failing(1), { retryIf }))).toEqual({ value: 'ok', at: 100 });
  });
});

test('whatever happens, no attempt passes a limit, and every run settles', async () => {
  const plan = fc.record({
    at: fc.nat(3_000),
    duration: fc.nat(400),
    fails: fc.nat(4),
    totalTimeout: fc.constantFrom(Infinity, 700),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(plan, { minLength: 30, maxLength: 60 }), async (plans) => {
      const budget = new RetryBudget({ maxConcurrent: 3, maxRate: { calls: 5, per: 500 } });
      const runner = new BackOffRunner(new ConstantBackoffStrategy(20, 4), { budget });
      const starts: number[] = [];
      const running = new Set<{ signal?: AbortSignal }>();
      let max = 0;
      const runs = plans.map(async ({ at, duration, fails, totalTimeout }) => {
        await sleep(at);
        await runner.run(
          async (context) => {
            starts.push(time());
            max = Math.max(max, [...running.add(context)].filter(({ signal }) => !signal?.aborted).length);
            await sleep(duration);
            running.delete(context);
            if (context.attempt <= fails) throw boom;
          },
          { totalTimeout },
        );
      });
      await settle(Promise.allSettled(runs));
      expect(max).toBeLessThanOrEqual(3);
      expect(starts.filter((start, index) => index >= 5 && start - starts[index - 5]! < 500)).toEqual([]);
    }),
    { seed: 3, numRuns: 15 },
  );
});

test.each([
  [CONCURRENCY_OF_ONE, 200],
  [ONE_PER_SECOND, 1_200],
])('in an outage under %j, overdue first attempts leave the queue %d ms apart', async (limits, interval) => {
  const { runner, budget } = setUpLimitedRunner(limits);
  await settle(triggerOutage(budget));
  const start = time();
  const firstAttemptTimes: number[] = [];
  function failSlowly({ attempt }: { attempt: number }) {
    if (attempt === 1) firstAttemptTimes.push(time());
    return sleep(200).then(() => Promise.reject({ status: 503 }));
  }
  const { at } = await settle(Promise.allSettled(times(200, () => runner.run(failSlowly))));
  expect(firstAttemptTimes).toHaveLength(200);
  expect(firstAttemptTimes.at(-1)! - firstAttemptTimes.at(-2)!).toBe(interval);
  expect(at - start).toBeLessThan(60_000 + 200 * interval);
});

test('a run that bypasses the adaptive limit in an outage still waits for its slot', async () => {
  mockWarnings();
  const strategy = { backOff: () => Promise.reject(boom) };
  const { runner, budget } = setUpLimitedRunner(CONCURRENCY_OF_ONE, { strategy });
  await triggerOutage(budget);
  const slowProbe = runner.run(createTimedTask(100_000));
  await clock.tickAsync(900);
  const [probe, next] = (await getStartTimes([slowProbe, runner.run(createTimedTask(1))]))!;
  expect(next! - probe!).toBeGreaterThanOrEqual(100_000);
});

test('it waits for its capacity in a window too', async () => {
  const strategy = { backOff: () => Promise.reject(boom) };
  const { runner, budget } = setUpLimitedRunner({ maxWeight: { weight: 100, per: 200_000 } }, { strategy });
  await triggerOutage(budget);
  const { value } = await settle(runner.run(time, { weight: 100 }));
  expect(value).toBeGreaterThanOrEqual(200_000);
});

test('the adaptive limit works beneath a limit that was configured too high', async () => {
  const scenario = {
    arrivals: times(600, () => 0),
    admits: createRateLimit(50),
    error: { status: 429 },
    attempts: 5,
  };
  const { served, failedCalls } = await runScenario(
    scenario,
    new RetryBudget({ maxRate: { calls: 1, per: 5 } }),
  );
  expect(served).toBe(600);
  expect(failedCalls).toBeLessThan(150);
});

test('a rate limit that a configured limit makes needless is removed, though runs are queued', async () => {
  const { runner, budget } = setUpLimitedRunner({ maxConcurrent: 2 });
  await triggerOutage(budget);
  const runs = Promise.all(times(400, () => runner.run(createTimedTask(20))));
  await clock.tickAsync(3_000);
  expect(budget.status()).toEqual({ state: 'healthy', waiting: expect.any(Number) });
  expect(budget.waiting).toBeGreaterThan(0);
  await settle(runs);
});

describe('reset', () => {
  test('of a key lets its queue go, and leaves the others', async () => {
    const onChange = jest.fn();
    const { runner, budget } = setUpLimitedRunner({ onChange }, { budgetKey: 'a' });
    await triggerOutage(budget, 'a');
    await triggerOutage(budget, 'b');
    after(10, () => budget.reset('a'));
    expect(await getStartTimes(times(3, () => runner.run(createTimedTask(1))))).toEqual([10, 10, 10]);
    expect(onChange).toHaveBeenLastCalledWith({ key: 'a', state: 'healthy' });
    expect(budget.status('b').state).toBe('down');
    budget.reset('unknown');
    budget.reset();
    expect(budget.status('b').state).toBe('healthy');
  });

  test('leaves the calls that were in flight out of the new count', async () => {
    const { runner, budget } = setUpLimitedRunner({}, { retryIf: () => false });
    const runs = Promise.allSettled(
      times(30, () => runner.run(() => sleep(10).then(failing(1, { status: 503 })))),
    );
    budget.reset();
    await settle(runs);
    expect(budget.status().state).toBe('healthy');
  });
});

test.each<[unknown, string]>([
  [{ maxConcurrent: 0 }, 'maxConcurrent must be a whole number from 1'],
  [
    { maxRate: 600 },
    'maxRate must be an object such as { calls: 600, per: 60_000 }, or an array of them; received 600',
  ],
  [{ maxRate: { calls: 0.5, per: 1 } }, 'maxRate.calls must be a whole number from 1'],
  [
    { maxRate: { calls: 1 } },
    'maxRate.per must be a finite number of milliseconds above 0; received undefined',
  ],
  [{ maxRate: { calls: 1, per: 0 } }, 'maxRate.per must be'],
  [{ maxRate: { calls: 1, per: Infinity } }, 'maxRate.per must be'],
  [{ maxRate: { calls: 1, per: 1, size: 2 } }, 'Unknown option "size"'],
])('%j is rejected', (options, message) => {
  expect(() => new RetryBudget(options as never)).toThrow(message);
});

test('a key to reset must be a string', () => {
  expect(() => new RetryBudget().reset(5 as never)).toThrow('key must be a string');
});
