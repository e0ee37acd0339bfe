import { configFromEnv, createRunner } from '../../src/config/index.js';

test('reads every variable', () => {
  expect(
    configFromEnv({
      BACKOFF_STRATEGY: 'Linear\r',
      BACKOFF_INITIAL_DELAY: ' 1.5 s ',
      BACKOFF_MAX_ATTEMPTS: '"7"',
      BACKOFF_MAX_DELAY: 'unlimited',
      BACKOFF_FACTOR: '1.618',
      BACKOFF_JITTER: "'FULL'",
      BACKOFF_ATTEMPT_TIMEOUT: '2s',
      BACKOFF_TOTAL_TIMEOUT: '1m',
      BACKOFF_MAX_RETRY_AFTER: '500',
      BACKOFF_RESET_AFTER: '1 minute',
      BACKOFF_BUDGET_KEY: '007',
      BACKOFF_ALLOW_OVERLAP: '1',
      BACKOFF_UNREF: 'No',
      BACKOFF_NAME: 'Payments',
      BACKOFF_BUDGET: 'on',
      BACKOFF_BUDGET_MAX_WAIT: '5s',
      BACKOFF_BUDGET_MAX_WAITING: '100',
      BACKOFF_BUDGET_MIN_PER_SECOND: '0.5',
    }),
  ).toEqual({
    strategy: 'linear',
    initialDelay: 1_500,
    maxAttempts: 7,
    maxDelay: Infinity,
    factor: 1.618,
    jitter: 'full',
    attemptTimeout: 2_000,
    totalTimeout: 60_000,
    maxRetryAfter: 500,
    resetAfter: 60_000,
    budgetKey: '007',
    allowOverlap: true,
    unref: false,
    name: 'Payments',
    'budget.enabled': true,
    'budget.maxWait': 5_000,
    'budget.maxWaiting': 100,
    'budget.minPerSecond': 0.5,
  });
});

test.each([
  [
    { BACKOFF_STRATEGY: '', BACKOFF_JITTER: '""', BACKOFF_GONE: undefined, BACKOFFICE_URL: 'x', PATH: 'x' },
    {},
  ],
  [{ BACKOFF_PAYMENTS_MAXATTEMPTS: 'nonsense', BACKOFF_PAYMENTS_BUDGET_MAX_WAIT: '1' }, {}],
  [{ '\ufeffbackoff_max_attempts ': '3' }, { maxAttempts: 3 }],
  [{ BACKOFF_BUDGET_KEY: 'eu' }, { budgetKey: 'eu' }],
  [{ BACKOFF_BUDGET: 'true' }, { 'budget.enabled': true }],
  [{ BACKOFF_BUDGET_MAX_WAIT: '0' }, { 'budget.maxWait': 0 }],
  [{ BACKOFF_BUDGET: 'false', BACKOFF_BUDGET_MAX_WAIT: '0' }, { budget: false }],
])('%j gives %j', (env, expected) => {
  expect(configFromEnv(env)).toStrictEqual(expected);
});

test.each(['BACKOFF_PAYMENTS_', 'backoff_payments'])('the prefix %j', (prefix) => {
  const env = { BACKOFF_PAYMENTS_MAX_ATTEMPTS: '3', BACKOFF_MAX_ATTEMPTS: '9', BACKOFF_PAYMENTSX: '1' };
  expect(configFromEnv(env, prefix)).toEqual({ maxAttempts: 3 });
});

test('the environment defaults to that of the process', () => {
  jest.replaceProperty(process, 'env', { BACKOFF_FACTOR: '3' });
  expect(configFromEnv()).toEqual({ factor: 3 });
});

test('an empty prefix, which would claim every variable, is rejected', () => {
  expect(() => configFromEnv({}, '')).toThrow('prefix must be a string that is not empty; received ""');
});

test.each([
  [
    { BACKOFF_MAX_ATEMPTS: 'hunter2' },
    /^Unknown variable "BACKOFF_MAX_ATEMPTS"; the variables are BACKOFF_STRATEGY, (?!.*hunter2)/,
  ],
  [{ BACKOFF_ON_RETRY: 'x' }, /^Unknown variable "BACKOFF_ON_RETRY"/],
  [{ BACKOFF_MAX_ATTEMPTS: '5 # tries' }, /^BACKOFF_MAX_ATTEMPTS must be a whole number/],
  [{ BACKOFF_INITIAL_DELAY: '1.0' }, /^BACKOFF_INITIAL_DELAY must be .* needs a unit/],
  [{ BACKOFF_JITTER: '25' }, /^BACKOFF_JITTER must be/],
  [{ BACKOFF_BUDGET_MAX_WAIT: 'soon' }, /^BACKOFF_BUDGET_MAX_WAIT must be/],
  [
    { BACKOFF_INITIAL_DELAY: '2s', BACKOFF_MAX_DELAY: '1s' },
    /^BACKOFF_MAX_DELAY must be at least BACKOFF_INITIAL_DELAY \(2000\)/,
  ],
])('%j is rejected by its variable', (env, message) => {
  expect(() => configFromEnv(env)).toThrow(message);
});

test('a cap below the default first delay is rejected by its variable, unless the code sets a lower one', () => {
  const config = configFromEnv({ BACKOFF_MAX_DELAY: '30' });
  expect(() => createRunner(config)).toThrow(
    'BACKOFF_MAX_DELAY must be at least initialDelay (100); received 30',
  );
  expect(() => createRunner({ initialDelay: 10, ...config })).not.toThrow();
});

test.each([null, 'BACKOFF_', []])('an environment of %j is rejected', (env) => {
  expect(() => configFromEnv(env as never)).toThrow('env must be an object; received ');
});

test('a huge value is truncated in the message', () => {
  const env = { BACKOFF_INITIAL_DELAY: 'x'.repeat(10_000_000) };
  expect(() => configFromEnv(env)).toThrow(/received "x{100}"… \(10000000 characters\)$/);
});

// In quadratic time, each of these would take hours.
describe.each(['A_', '_', '-_'])('a name of 300,000 times %j', (piece) => {
  const name = `BACKOFF_X_${piece.repeat(300_000)}`;

  test('is rejected in a short message', () => {
    expect(() => configFromEnv({ [name]: '1' })).toThrow(/^Unknown variable ".{100}"… \(\d+ characters\);/);
  });

  test('belongs to a longer prefix if it ends in a key', () => {
    expect(configFromEnv({ [`${name}MAX_${'_'.repeat(100)}ATTEMPTS`]: '1' })).toEqual({});
  });
});
