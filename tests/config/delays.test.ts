import {
  type BackoffConfig,
  configFromEnv,
  createStrategy,
  type StrategySettings,
} from '../../src/config/index.js';
import { ExponentialBackoffStrategy } from '../../src/index.js';

const SCHEDULE = [5_000, 300_000, 7_200_000];

function listDelays(config: BackoffConfig<never>) {
  const strategy = createStrategy({ jitter: false, ...config });
  return Array.from({ length: strategy.maxAttempts - 1 }, (_, index) => strategy.delayFor(index + 1));
}

test.each([
  ['5s, 5min, 2h', SCHEDULE],
  ['5s,5min,2h', SCHEDULE],
  [' 5 S; 5 minutes ;2h;\r', SCHEDULE],
  ['5s\r\n5min\r\n2h\r\n', SCHEDULE],
  ['[5s, 5min, 2h]', SCHEDULE],
  ['["5s","5min","2h"]', SCHEDULE],
  ['"5s, 5min, 2h"', SCHEDULE],
  ['"5s", "5min", "2h"', SCHEDULE],
  ['PT5S, PT5M, PT2H,', SCHEDULE],
  ['5000, 300000, 7200000', SCHEDULE],
  ['[5000,300000,7200000]', SCHEDULE],
  ['0,100,200,400', [0, 100, 200, 400]],
  ['0, 1.5s, 1m30s', [0, 1_500, 90_000]],
  ['5s', [5_000]],
])('BACKOFF_DELAYS=%j', (text, expected) => {
  expect(listDelays(configFromEnv({ BACKOFF_STRATEGY: 'sequence', BACKOFF_DELAYS: text }))).toEqual(expected);
});

test.each<[BackoffConfig<never>, number[]]>([
  [{ delays: [5_000, '5min', ' 2 h'] }, SCHEDULE],
  [{ delays: 250 }, [250]],
  [{ delays: [1, 2, 3, 4, 5, 6] }, [1, 2, 3, 4, 5, 6]],
  [{ delays: [1, 2], maxAttempts: 5 }, [1, 2, 2, 2]],
  [{ delays: [90, 10], maxDelay: 50, initialDelay: '1s' }, [50, 10]],
  [{ delays: [1, 2], strategy: 'exponential' }, [100, 200, 400, 800]],
  [{ delays: '' }, [100, 200, 400, 800]],
])('%j gives the delays %j', (config, expected) => {
  expect(listDelays(config)).toEqual(expected);
});

test("a custom strategy's factory gets delays only if config has them", () => {
  const custom = jest.fn((_settings: StrategySettings) => new ExponentialBackoffStrategy(1, 2));
  createStrategy({ strategy: 'custom', delays: '1s, 2s' }, { strategies: { custom } });
  createStrategy({ strategy: 'sequence' }, { strategies: { sequence: custom } });
  expect(custom.mock.calls[0]![0].delays).toEqual([1_000, 2_000]);
  expect(custom.mock.calls[1]![0]).not.toHaveProperty('delays');
});

test.each<[unknown, string, string]>([
  [undefined, 'delays', 'delays is missing; the sequence strategy needs a list such as "5s, 5min, 2h"'],
  [[], 'delays', 'received an empty array'],
  ['[]', 'delays', 'one or more durations'],
  [',', 'delays', 'one or more durations'],
  [{}, 'delays', 'received an object'],
  [['5s', 'soon'], 'delays[1]', 'received "soon"'],
  [['5s', null], 'delays[1]', 'received null'],
  [[-1], 'delays[0]', 'received -1'],
  ['5s,,2h', 'delays[1]', 'received ""'],
  ['5s, unlimited', 'delays[1]', 'finite'],
  ['1, 5, 10s', 'delays', 'give every entry a unit, or none'],
  ['0.5, 1, 2', 'delays[0]', 'Text with a decimal point needs a unit'],
  ['1s 2s 4s', 'delays[0]', 'received "1s 2s 4s"'],
  ['5s 5min 2h', 'delays[0]', 'received "5s 5min 2h"'],
  ...['1,5s', '0,5s, 2s', '1,500', '1,000,5,000', '1,500, 3,500'].map((text): [string, string, string] => [
    text,
    'delays[0]',
    'A comma between digits is ambiguous',
  ]),
])('delays of %j are rejected as %s', (delays, key, message) => {
  expect(() => createStrategy({ strategy: 'sequence', delays: delays as never })).toThrow(
    expect.objectContaining({ name: 'BackoffConfigError', key, message: expect.stringContaining(message) }),
  );
});

test.each([
  [{ BACKOFF_STRATEGY: 'sequence' }, 'BACKOFF_DELAYS is missing'],
  [{ BACKOFF_DELAYS: '5s, soon' }, 'BACKOFF_DELAYS[1] must be'],
  [
    { BACKOFF_DELAYS: '9s, 5s', BACKOFF_MAX_DELAY: '30' },
    'BACKOFF_MAX_DELAY must be at least the shortest of BACKOFF_DELAYS (5000); received 30',
  ],
])('%j is rejected by its variable', (env, message) => {
  expect(() => createStrategy(configFromEnv(env))).toThrow(message);
});
