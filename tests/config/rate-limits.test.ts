import { BackoffConfigError, configFromEnv, createRunner } from '../../src/config/index.js';
import { getStartTimes } from '../budget/limited-runner.js';
import { time, useFakeClock } from '../support/clock.js';

useFakeClock();

function runBatch(variables: Record<string, string>, weight = 1) {
  const runner = createRunner(configFromEnv(variables));
  return getStartTimes(Array.from({ length: 5 }, () => runner.run(time, { weight })));
}

test.each([
  '2/s burst 3',
  '2/s, burst=3',
  '2/s; burst: 3',
  '2/s  BURST = 3',
  '120 rpm with a burst of 3 requests',
  '2/s and a burst of 3',
  '2/s, burst 3, 100/min',
  '100/min, 2/s burst 3',
])('maxRate %j is a token bucket', async (text) => {
  expect(await runBatch({ BACKOFF_BUDGET_MAX_RATE: text })).toEqual([0, 0, 0, 500, 1_000]);
});

test.each(['150k/min with a burst of 20k', '150k tokens a minute, burst 20k tokens'])(
  'maxWeight %j is a token bucket',
  async (text) => {
    expect(await runBatch({ BACKOFF_BUDGET_MAX_WEIGHT: text }, 10_000)).toEqual([0, 0, 4_000, 8_000, 12_000]);
  },
);

test.each([
  'burst 3',
  '2/s burst',
  '2/s burst 0',
  '2/s burst -3',
  '2/s burst 1.5',
  '2/s burst 1,500',
  '2/s burst 3/min',
  '2/s burst 3 tokens',
  '2/s burst 3 burst 4',
])('maxRate %j is rejected', (text) => {
  const create = () => createRunner(configFromEnv({ BACKOFF_BUDGET_MAX_RATE: text }));
  expect(create).toThrow(BackoffConfigError);
  expect(create).toThrow(/MAX_RATE|maxRate/);
});

test.each([
  [{ BACKOFF_BUDGET_RATE_LIMIT_HEADERS: 'true' }, { requests: 7 }],
  [{ BACKOFF_BUDGET: 'true', BACKOFF_BUDGET_RATE_LIMIT_HEADERS: 'true' }, { requests: 7 }],
  [{ BACKOFF_BUDGET_RATE_LIMIT_HEADERS: 'false' }, undefined],
])('%j gives the remaining quota %j', async (variables, expected) => {
  const runner = createRunner(configFromEnv(variables));
  await runner.run(() => ({ headers: { ratelimit: 'default;r=7;t=10' } }));
  expect(runner.budget!.status().remaining).toEqual(expected);
});

test.each([
  ['false', '2/s', [0, 0, 1_000, 1_000, 2_000]],
  ['true', '4/s', [0, 0, 0, 0, 1_000]],
])('rateLimitHeaders=%s keeps a maxRate of %s', async (value, rate, expected) => {
  const variables = { BACKOFF_BUDGET_MAX_RATE: rate, BACKOFF_BUDGET_RATE_LIMIT_HEADERS: value };
  expect(await runBatch(variables)).toEqual(expected);
});

test('BACKOFF_BUDGET=false overrides rateLimitHeaders', () => {
  const variables = { BACKOFF_BUDGET: 'false', BACKOFF_BUDGET_RATE_LIMIT_HEADERS: 'true' };
  expect(createRunner(configFromEnv(variables)).budget).toBeUndefined();
});

test.each(['{"calls":2,"per":1000,"burst":3}', '[{"calls":"2","per":"1s","Burst":"3"}]', '["2/s burst 3"]'])(
  'maxRate %s in a JSON file is a token bucket',
  async (json) => {
    const runner = createRunner(JSON.parse(`{"budget":{"maxRate":${json}}}`));
    const runs = Array.from({ length: 5 }, () => runner.run(time));
    expect(await getStartTimes(runs)).toEqual([0, 0, 0, 500, 1_000]);
  },
);

test.each([
  ['{"calls":2,"burst":3}', 'budget.maxRate.per'],
  ['{"calls":2,"per":1000,"burst":0}', 'budget.maxRate.burst'],
])('maxRate %s in a JSON file is rejected for %s', (json, key) => {
  expect(() => createRunner(JSON.parse(`{"budget":{"maxRate":${json}}}`))).toThrow(key);
});
