import {
  type BackoffConfig,
  configFromEnv,
  createRunner,
  createStrategy,
  type StrategySettings,
} from '../../src/config/index.js';
import { AbstractBackoffStrategy, RetryBudget } from '../../src/index.js';
import { outcomeOf, settle, sleep, time, useFakeClock } from '../support/clock.js';

useFakeClock();

/** When each of three calls of 10 ms starts, or 'rejected'. */
async function getStartTimes(config: BackoffConfig) {
  const runner = createRunner(config);
  const call = () => runner.run(() => Promise.all([time(), sleep(10)]));
  const { value } = await settle(Promise.all([call(), call(), call()].map(outcomeOf)));
  return value!.map((outcome) => outcome.value?.[0] ?? 'rejected');
}

test.each<[unknown, number]>([
  [{ calls: 2, per: 500 }, 500],
  [{ Calls: '2', per: '1.5s' }, 1_500],
  ...[
    '2/min',
    '2 / minute',
    '2/m',
    '2 per minute',
    '2 a minute',
    '2 rpm',
    '2RPM',
    '2 requests per  Minute',
    '2/60s',
    '2/PT1M',
    '2 calls every 1 min',
  ].map((text): [string, number] => [text, 60_000]),
  ['2 per second', 1_000],
  ['2 req/s', 1_000],
  ['2 in 10 seconds', 10_000],
  ['2/100ms', 100],
  ['2 an hour', 3_600_000],
  ['unlimited', 0],
])('a maxRate of %j has a period of %d ms', async (maxRate, period) => {
  // The window counts the first call from its end, at 10 ms.
  const expected = period && period + 10;
  expect(await getStartTimes({ budget: { maxRate: maxRate as string } })).toEqual([0, 0, expected]);
});

test.each([
  '600',
  600,
  '600/60',
  '1,000/min',
  '1.000/min',
  '0.5/s',
  '0/s',
  '5/0s',
  '5/fortnight',
  'unlimited/s',
])('a maxRate of %j is rejected', (maxRate) => {
  expect(() => createRunner({ budget: { maxRate: maxRate as string } })).toThrow(
    /^budget.maxRate must be a whole number of calls .*"600\/min"/,
  );
});

test.each<[BackoffConfig, string]>([
  [{ budget: { maxRate: { calls: 5 } } }, 'budget.maxRate.per is missing'],
  [{ budget: { maxRate: { calls: 5, per: 'soon' } } }, 'budget.maxRate.per must be'],
  [{ budget: { maxConcurrent: '0' } }, 'budget.maxConcurrent must be'],
  [
    { budget: new RetryBudget(), 'budget.maxWait': 0 },
    "budget.maxWait can't change a budget that was passed as an instance",
  ],
])('%j is rejected by its key', (config, message) => {
  expect(() => createStrategy(config)).toThrow(message);
});

describe('a variable changes only its own option', () => {
  const code = { budget: { maxConcurrent: 1, maxWait: 15 } };

  test.each([
    [{}, [0, 10, 'rejected']],
    [{ BACKOFF_BUDGET: 'true' }, [0, 10, 'rejected']],
    [{ BACKOFF_BUDGET_MAX_WAIT: '1s' }, [0, 10, 20]],
    [{ BACKOFF_BUDGET_MAX_CONCURRENT: '2' }, [0, 0, 10]],
    [{ BACKOFF_BUDGET_MAX_RATE: '1/s' }, [0, 'rejected', 'rejected']],
    [{ BACKOFF_BUDGET: 'false', BACKOFF_BUDGET_MAX_RATE: '1/s' }, [0, 0, 0]],
  ])('%j', async (env, starts) => {
    expect(await getStartTimes({ ...code, ...configFromEnv(env) })).toEqual(starts);
  });

  test('and the later side of a spread wins', () => {
    const env = configFromEnv({ BACKOFF_BUDGET: 'true' });
    const budget = new RetryBudget();
    expect(createRunner({ budget: false, ...env }).budget).toBeInstanceOf(RetryBudget);
    expect(createRunner({ ...env, budget: false }).budget).toBeUndefined();
    expect(createRunner({ budget, ...env }).budget).toBe(budget);
  });
});

describe('custom names', () => {
  class Polite extends AbstractBackoffStrategy {
    constructor({ initialDelay, maxAttempts, maxDelay, jitter }: StrategySettings) {
      super(initialDelay, maxAttempts, { maxDelay, jitter });
    }
    protected baseDelay(attempt: number) {
      return this.initialDelay * attempt ** 2;
    }
  }
  const own = {
    strategies: { veryPolite: (settings: StrategySettings) => new Polite(settings) },
    jitters: { doubled: () => ({ jitter: (delay: number) => 2 * delay }) },
  };

  test.each([
    ['JSON', { strategy: 'very-polite', jitter: 'Doubled', initialDelay: '1s' }],
    [
      'variables',
      {
        ...configFromEnv({
          BACKOFF_STRATEGY: 'VERY_POLITE',
          BACKOFF_JITTER: 'doubled',
          BACKOFF_INITIAL_DELAY: '1s',
        }),
      },
    ],
  ])('can be used in %s', async (_name, config) => {
    expect(createStrategy(config, own).delayFor(3)).toBe(18_000);
    expect(
      (await settle(createRunner(config, own).run(({ attempt }) => attempt > 1 || Promise.reject()))).at,
    ).toBe(2_000);
  });

  test('a factory gets the settings, and may replace a built-in name', () => {
    const Linear = jest.fn(own.strategies.veryPolite);
    createStrategy({ strategy: 'linear', factor: 3 }, { strategies: { Linear } });
    expect(Linear.mock.calls).toEqual([[{ initialDelay: 100, maxAttempts: 5, factor: 3 }]]);
  });

  test.each<[() => unknown, string | RegExp]>([
    [
      () => createRunner({ strategy: 'rude' }, own),
      /^strategy must be exponential, .*veryPolite, or .*received "rude"/,
    ],
    [
      () => createRunner(configFromEnv({ BACKOFF_JITTER: 'wild' }), own),
      /^BACKOFF_JITTER must be full, .*doubled, or/,
    ],
    [() => createRunner({ strategy: 'constructor' }), 'strategy must be'],
    [() => createRunner({}, { strategy: {} } as never), 'Unknown option "strategy"'],
    [() => createRunner({}, { jitters: { odd: 5 as never } }), 'jitters.odd must be a function'],
    [
      () => createRunner({ jitter: 'odd' }, { jitters: { odd: () => 5 as never } }),
      'jitters.odd() must be an object with a jitter method',
    ],
    [
      () => createRunner({ strategy: 'odd' }, { strategies: { odd: () => 5 as never } }),
      'strategies.odd() must be an object with a backOff method',
    ],
  ])('the validation error names its cause (%#)', (use, message) => {
    expect(use).toThrow(message);
  });
});
