import { configFromEnv, createRunner } from '../../src/config/index.js';
import { type AttemptContext, giveUpOf, RetryBudget } from '../../src/index.js';
import { clock, outcomeOf, settle, settleAmongOthers, sleep, time, useFakeClock } from '../support/clock.js';
import { failing } from '../support/tasks.js';
import { setUpLimitedRunner, getStartTimes } from './limited-runner.js';
import { times } from './scenario.js';

useFakeClock();

const TEN_PER_SECOND = { maxWeight: { weight: 10, per: 1_000 } };
type Runner = ReturnType<typeof setUpLimitedRunner>['runner'];
const startsWith = (runner: Runner, weights: (number | undefined)[]) =>
  getStartTimes(weights.map((weight) => runner.run(time, { weight })));

test.each<[string, (number | undefined)[], number[]]>([
  ['fill a window exactly', [4, 6, 1], [0, 0, 1_000]],
  ['are 1 by default', [9, undefined, undefined], [0, 0, 1_000]],
  ['may be 0, or a fraction', [9.5, 0.5, 0, 0.5], [0, 0, 0, 1_000]],
  ['keep their order, so that a light run does not pass a heavy one', [5, 10, 1], [0, 1_000, 2_000]],
])('weights %s', async (_, weights, starts) => {
  expect(await startsWith(setUpLimitedRunner(TEN_PER_SECOND).runner, weights)).toEqual(starts);
});

test('several rates and weights all hold at once, and a rate counts no weight', async () => {
  const { runner } = setUpLimitedRunner({
    maxRate: [
      { calls: 2, per: 100 },
      { calls: 3, per: 1_000 },
    ],
    maxWeight: [{ weight: 100, per: 5_000 }],
  });
  expect(await startsWith(runner, [20, 20, 20, 20, 30])).toEqual([0, 0, 100, 1_000, 5_000]);
});

test('each attempt counts its weight', async () => {
  const { runner } = setUpLimitedRunner(TEN_PER_SECOND);
  expect(await settle(runner.run(failing(2), { weight: 6 }))).toMatchObject({ at: 2_000 });
});

test('a run that is aborted before it starts gives its weight back, and those behind it go at once', async () => {
  const { runner } = setUpLimitedRunner(TEN_PER_SECOND);
  const controller = new AbortController();
  await runner.run(time, { weight: 5 });
  void outcomeOf(runner.run(time, { weight: 10, signal: controller.signal }));
  void sleep(10).then(() => controller.abort());
  expect((await startsWith(runner, [5]))![0]).toBeLessThan(15);
});

test('a heavy run is not starved by the light runs inside an attempt', async () => {
  const { runner } = setUpLimitedRunner({ ...TEN_PER_SECOND, maxConcurrent: 5 });
  async function sendAtInterval() {
    while (time() < 30_000) await runner.run(() => sleep(200));
  }
  const heavy = () => runner.run(time, { weight: 10 });
  void runner.run(sendAtInterval);
  const { value } = await settleAmongOthers(runner.run(() => sleep(500).then(heavy)));
  expect(value).toBeLessThan(2_000);
});

test('a weight that can never fit is rejected at once, and the run around it does not retry', async () => {
  const { runner } = setUpLimitedRunner(TEN_PER_SECOND);
  const task = jest.fn();
  const inner = await settle(runner.run(task, { weight: 11 }));
  expect(inner).toEqual({
    error: new RangeError('A weight of 11 can never fit under a maxWeight of 10 in 1000 ms'),
    at: 0,
  });
  expect(giveUpOf(inner.error)).toMatchObject({ reason: 'budget', attempts: 0 });
  expect(await settle(runner.run(() => runner.run(task, { weight: 11 })))).toMatchObject({ at: 0 });
  expect(task).not.toHaveBeenCalled();
});

test.each<[object, string]>([
  [{ maxWeight: 5 }, 'maxWeight must be an object such as { weight: 150_000, per: 60_000 }'],
  [{ maxWeight: { calls: 5, per: 1 } }, 'maxWeight.weight must be a whole number'],
  [{ maxRate: [{ calls: 5, per: 1 }, { calls: 5 }] }, 'maxRate[1].per must be'],
  [{ maxRate: [null] }, 'maxRate[0] must be an object'],
])('%j is rejected', (options, message) => {
  expect(() => new RetryBudget(options)).toThrow(message);
});

test.each([-1, NaN, Infinity, '5'])('a weight of %p is rejected', async (weight) => {
  await expect(setUpLimitedRunner({}).runner.run(time, { weight: weight as number })).rejects.toThrow(
    'weight must be',
  );
});

test('one signal ends a long queue over several event-loop iterations, but stops the work in flight at once', async () => {
  const { runner, budget } = setUpLimitedRunner({ maxConcurrent: 1 }, { attemptTimeout: 1_000 });
  const controller = new AbortController();
  const task = jest.fn((_: AttemptContext) => sleep(100));
  const runs = times(501, () => outcomeOf(runner.run(task, { signal: controller.signal })));
  const inFlight = task.mock.calls[0]![0].signal!;
  controller.abort();
  expect(inFlight.aborted).toBe(true);
  expect(budget.waiting).toBe(300);
  await clock.tickAsync(5);
  expect(budget.waiting).toBe(0);
  await settle(Promise.all(runs));
});

test('a batch shares one timer for its queue timeout', async () => {
  const { runner } = setUpLimitedRunner({ maxRate: { calls: 1, per: 10 } });
  const runs = times(100, () => runner.run(time));
  expect(clock.countTimers()).toBe(2);
  await getStartTimes(runs);
});

describe('in config', () => {
  test.each<unknown>([
    '1500/min',
    '1.5k/min',
    '1.5K tokens per minute',
    '1500 tpm',
    '1.5k/min, 2M/day,',
    '2m a day and 1500/60s',
    { weight: '1500', per: '1m' },
    ['2M/day; 9k/h', { weight: 1_500, per: 60_000 }, null],
  ])('a maxWeight of %j is 1,500 a minute', async (maxWeight) => {
    const runner = createRunner({ budget: { maxWeight: maxWeight as string } });
    expect(await startsWith(runner, [1_000, 500, 1])).toEqual([0, 0, 60_000]);
  });

  test('a variable states several rates', async () => {
    const runner = createRunner(configFromEnv({ BACKOFF_BUDGET_MAX_RATE: '2/s, 3/2min' }));
    expect(await startsWith(runner, [1, 1, 1, 1])).toEqual([0, 0, 1_000, 120_000]);
  });

  test.each([
    ['maxWeight', '150,000/min'],
    ['maxWeight', '1.500k/min'],
    ['maxWeight', '500 rpm'],
    ['maxWeight', '150k'],
    ['maxRate', '150k tokens/min'],
    ['maxRate', '20/s 100/min'],
    ['maxRate', ','],
  ])('a %s of %j is rejected', (key, text) => {
    expect(() => createRunner({ budget: { [key]: text } })).toThrow(
      `budget.${key} must be a whole number of`,
    );
  });

  test('a variable that lacks BUDGET is rejected, not ignored', () => {
    expect(() => configFromEnv({ BACKOFF_MAX_WEIGHT: '1k/min' })).toThrow('Unknown variable');
  });
});
