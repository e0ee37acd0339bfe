import { BackoffConfigError, configFromEnv, createRunner, createStrategy } from '../../src/config/index.js';
import * as lib from '../../src/index.js';
import { triggerOutage } from '../support/budget.js';
import { settle, sleep, useFakeClock } from '../support/clock.js';
import { failing, never } from '../support/tasks.js';

useFakeClock();

const listDelays = (strategy: lib.AbstractBackoffStrategy) =>
  [1, 2, 3, 4, 5].map((attempt) => strategy.delayFor(attempt));

test('the defaults are those of the one-call form', () => {
  jest.spyOn(Math, 'random').mockReturnValue(0);
  expect(listDelays(createStrategy())).toEqual([75, 150, 300, 600, undefined]);
});

test.each([
  ['exponential', [10, 30, 80, 80, undefined]],
  ['linear', [10, 20, 30, 40, undefined]],
  ['ｌｉｎｅａｒ', [10, 20, 30, 40, undefined]],
  ['constant', [10, 10, 10, 10, undefined]],
  ['Fibonacci ', [10, 10, 20, 30, undefined]],
  ['NO_WAITING\r', [0, 0, 0, 0, undefined]],
  ['immediately failing', Array(5).fill(undefined)],
])('changing the strategy to %j is enough', (strategy, expected) => {
  const config = {
    strategy,
    initialDelay: 10,
    factor: 3,
    maxDelay: 80,
    jitter: 'none',
    attemptTimeout: '2s',
  };
  expect(listDelays(createStrategy(config))).toEqual(expected);
});

test.each([
  ['full', 50],
  [' Equal', 75],
  ['DECORRELATED', 200],
  ['scattered', 100],
  ['none', 100],
  [{ jitter: () => 7 }, 7],
])('the jitter %j', (jitter, delay) => {
  jest.spyOn(Math, 'random').mockReturnValue(0.5);
  expect(createStrategy({ jitter }).delayFor(1)).toBe(delay);
});

test.each([
  ...[false, 'false', 'Off', 'no', '0'].map((jitter) => [jitter, 100] as const),
  ...[true, 'TRUE', 'on'].map((jitter) => [jitter, 75] as const),
  ['1', 0] as const,
])('with a jitter of %j, the shortest first delay is %d ms', (jitter, expected) => {
  jest.spyOn(Math, 'random').mockReturnValue(0);
  expect(createStrategy({ jitter }).delayFor(1)).toBe(expected);
  expect(createStrategy(configFromEnv({ BACKOFF_JITTER: `${jitter}` })).delayFor(1)).toBe(expected);
});

test.each([0.5, '0.5', '.5', '0.500'])('a scatter range of %j', (jitter) => {
  jest.spyOn(Math, 'random').mockReturnValue(0);
  expect(createStrategy({ jitter }).delayFor(1)).toBe(50);
});

test.each([
  [250, 250],
  ['250', 250],
  [' 250ms\r', 250],
  ['250 MS', 250],
  ['1.5 s', 1_500],
  ['1.500 s', 1_500],
  ['1.5\u00a0Sec', 1_500],
  ['2 minutes', 120_000],
  ['1e3', 1_000],
  ['1.0s', 1_000],
  ['.5s', 500],
  ['1m30s', 90_000],
  ['1 min  30 sec', 90_000],
  ['1h2m3.5s', 3_723_500],
  ['2s500ms', 2_500],
  ['PT2S', 2_000],
  ['pt0.25s', 250],
  ['PT1M30S', 90_000],
  ['P1DT2H', 93_600_000],
  ['P1D', 86_400_000],
  ['P1W', 604_800_000],
  ['0', 0],
  ['', 100],
  ['  ', 100],
  [null, 100],
])('a delay of %j is %d ms', (initialDelay, expected) => {
  expect(createStrategy({ initialDelay, jitter: 'none' }).delayFor(1)).toBe(expected);
});

test('a unit adds no rounding error', () => {
  expect(createStrategy({ initialDelay: 4_020, maxDelay: '4.02s', jitter: 0 }).delayFor(2)).toBe(4_020);
});

test.each([
  [{ maxAttempts: ' 7 ' }, 7],
  [{ maxAttempts: '7.0' }, 7],
  [{ maxAttempts: 'Unlimited' }, Infinity],
  [{ maxAttempts: 'infinity' }, Infinity],
  [{ max_attempts: 7 }, 7],
  [{ 'Max-Attempts': 7, maxAttempts: '7' }, 7],
])('%j allows %d attempts', (config, expected) => {
  expect(createStrategy(config as object).maxAttempts).toBe(expected);
});

test("a config class's getters and methods count", async () => {
  class Config {
    #attempts = 3;
    strategy = 'no-waiting';
    get maxAttempts() {
      return this.#attempts;
    }
    retryIf(_error: unknown, attempt: number) {
      return attempt < this.#attempts - 1;
    }
  }
  expect(createStrategy(new Config()).maxAttempts).toBe(3);
  await expect(createRunner(new Config()).run(({ attempt }) => Promise.reject(attempt))).rejects.toBe(2);
});

test('an instance is used as it is', () => {
  const strategy = { backOff: async () => {} };
  expect(createStrategy({ strategy, maxAttempts: 3 })).toBe(strategy);
});

test('the options are passed to the runner', async () => {
  const onGiveUp = jest.fn();
  const config = {
    strategy: 'no-waiting',
    attemptTimeout: '2s',
    totalTimeout: '5 s',
    allowOverlap: 'Yes',
    unref: 'off',
  };
  await settle(
    createRunner({ ...config, name: ' Payments\r', maxRetryAfter: 'unlimited', onGiveUp }).wrap(never)(),
  );
  expect(onGiveUp.mock.calls).toMatchObject([[{ name: 'Payments', attempt: 3, elapsed: 5_000 }]]);
});

test('resetAfter is passed on: a run outlives its attempts while each lasts that long', async () => {
  const connect = failing(4);
  const runner = createRunner({ strategy: 'no-waiting', maxAttempts: 2, reset_after: '1 min' } as object);
  const outcome = await settle(runner.run(() => sleep(60_000).then(() => connect())));
  expect(outcome).toEqual({ value: 'ok', at: 300_000 });
});

describe('the budget', () => {
  test.each([undefined, 'false', false])('is absent for %j', (budget) => {
    expect(createRunner({ budget }).budget).toBeUndefined();
  });

  test.each(['TRUE', {}, { minPerSecond: '4', max_waiting: 'unlimited', maxWait: '', onChange: null }])(
    'is new for %j',
    (budget) => {
      expect(createRunner({ budget }).budget).toBeInstanceOf(lib.RetryBudget);
    },
  );

  test('is the instance that was given', () => {
    const budget = new lib.RetryBudget();
    expect(createRunner({ budget }).budget).toBe(budget);
  });

  test.each([{ maxWait: '0s' }, { maxWaiting: '0' }])('gets its key, its onChange and %j', async (limit) => {
    const onChange = jest.fn();
    const runner = createRunner({ budgetKey: 'eu', budget: { ...limit, onChange } });
    await settle(triggerOutage(runner.budget!, 'eu'));
    expect(onChange).toHaveBeenLastCalledWith({ key: 'eu', state: 'down' });
    await expect(runner.run(failing(0))).rejects.toThrow(lib.BudgetRefusedError);
  });
});

test.each<[unknown, string, string]>([
  [
    { initialDelay: '1,5s' },
    'initialDelay',
    'must be a finite number of milliseconds from 0, such as 250, "250ms", "1.5s" or "2 minutes"; received "1,5s"',
  ],
  [{ maxDelay: '30.000' }, 'maxDelay', '"unlimited" or "2 minutes"; received "30.000"'],
  [{ maxDelay: '1.500 ms' }, 'maxDelay', 'received "1.500 ms"'],
  ...['1.0', '0.5', '.5', '1.5e3'].map((initialDelay): [unknown, string, string] => [
    { initialDelay },
    'initialDelay',
    `received "${initialDelay}". Text with a decimal point needs a unit`,
  ]),
  [{ budget: { maxWait: '2.5' } }, 'budget.maxWait', 'needs a unit'],
  ...[
    'P1M',
    'P1Y',
    'P1MT2S',
    'P',
    'PT',
    'PT2',
    '-PT2S',
    '1m30',
    '1s 2s',
    '30s 1m',
    '1m-30s',
    '-1s 2000ms',
    '1:30',
  ].map((initialDelay): [unknown, string, string] => [
    { initialDelay },
    'initialDelay',
    `received "${initialDelay}"`,
  ]),
  [{ initialDelay: '-1s' }, 'initialDelay', 'from 0'],
  [{ initialDelay: 'unlimited' }, 'initialDelay', 'finite'],
  [
    { MaxAttempts: 'five' },
    'MaxAttempts',
    'must be a whole number from 1, or Infinity ("unlimited"); received "five"',
  ],
  ...[NaN, 0, -1, 2.5, true, '1.000', '1,000', '0x10', '5s', 'none'].map(
    (maxAttempts): [unknown, string, string] => [{ maxAttempts }, 'maxAttempts', 'a whole number from 1'],
  ),
  [{ strategy: 'linear', factor: '0.5' }, 'factor', 'from 1'],
  [
    { strategy: 'expo' },
    'strategy',
    'must be exponential, linear, constant, fibonacci, sequence, no-waiting, immediately-failing, or an object',
  ],
  [{ strategy: 'constructor' }, 'strategy', 'must be exponential'],
  [{ jitter: '25' }, 'jitter', 'must be full, equal, decorrelated, scattered, none, or a number from 0 to 1'],
  [{ attemptTimeout: '0' }, 'attemptTimeout', 'above 0'],
  [{ resetAfter: '0s' }, 'resetAfter', 'above 0'],
  [{ budgetKey: 7 }, 'budgetKey', 'must be a string'],
  [{ unref: 'maybe' }, 'unref', 'must be true or false'],
  [{ onRetry: 'log' }, 'onRetry', 'must be a function'],
  [{ budget: 10 }, 'budget', 'must be true, false, the options of a budget, or a RetryBudget'],
  [{ Budget: { maxWait: 'soon' } }, 'Budget.maxWait', 'milliseconds'],
  [
    { budget: { size: 1 } },
    'budget.size',
    'the keys are maxConcurrent, maxRate, maxWeight, rateLimitHeaders, maxWait, maxWaiting, minPerSecond, onChange',
  ],
  [{ colour: 3 }, 'colour', 'Unknown key "colour"; the keys are strategy, maxAttempts, '],
  [JSON.parse('{"__proto__": {}}'), '__proto__', 'Unknown key'],
  [{ maxAttempts: 3, max_attempts: 4 }, 'max_attempts', 'maxAttempts and max_attempts disagree'],
  [
    { initial_delay: '2s', max_delay: '1s' },
    'max_delay',
    'must be at least initial_delay (2000); received 1000',
  ],
  ...[null, 'linear', [], Promise.resolve({}), new Map(), new lib.LinearBackoffStrategy(1, 2)].map(
    (config): [unknown, string, string] => [config, 'config', 'must be plain keys and values'],
  ),
])('%p is rejected by its key', (config, key, text) => {
  for (const create of [createStrategy, createRunner]) {
    expect(() => create(config as never)).toThrow(BackoffConfigError);
    expect(() => create(config as never)).toThrow(
      expect.objectContaining({ name: 'BackoffConfigError', key, message: expect.stringContaining(key) }),
    );
    expect(() => create(config as never)).toThrow(text);
  }
});
