import { configFromEnv, createRunner } from '../../src/config/index.js';

test.each([
  ...['retries', 'maxRetries', 'retry_count', 'max-retry-attempts'].map((key) => [
    key,
    'maxAttempts (it counts the first attempt too, so the number of retries is one less',
  ]),
  ...['attempts', 'max_tries', 'numOfAttempts', 'maximumAttempts'].map((key) => [
    key,
    'maxAttempts (the total number',
  ]),
  ...[
    'initial_interval',
    'baseDelay',
    'minTimeout',
    'delay',
    'retry_delay_seconds',
    'initialDelayMs',
    'InitialBackoff',
  ].map((key) => [key, 'initialDelay (a number with no unit is milliseconds)']),
  ...['max_interval', 'maxBackoff', 'maxTimeout', 'cap', 'backoff_max'].map((key) => [key, 'maxDelay (']),
  ...['multiplier', 'backoffCoefficient', 'backoff_factor', 'timeMultiple'].map((key) => [key, 'factor (']),
  ...['randomization_factor', 'randomize', 'jitterFactor'].map((key) => [key, 'jitter (']),
  ['type', 'strategy'],
  ['backoffStrategy', 'strategy'],
  ['retry_schedule', 'delays ('],
  ['max_elapsed_time', 'totalTimeout ('],
  ['timeout', 'attemptTimeout (for one attempt) or totalTimeout (for the whole run)'],
  ['attemptTimeoutMs', 'attemptTimeout (a number with no unit is milliseconds)'],
  ['concurrency', 'budget.maxConcurrent'],
  ['maxRate', 'budget.maxRate'],
])('the key %s is rejected, naming %s', (key, advice) => {
  expect(() => createRunner({ [key!]: 3 })).toThrow(`Unknown key "${key}"; use ${advice}`);
});

test('only a key of the same object is suggested', () => {
  expect(() => createRunner({ budget: { concurrency: 3 } as object })).toThrow(/; use maxConcurrent$/);
  expect(() => createRunner({ budget: { retries: 3 } as object })).toThrow('; the keys are maxConcurrent, ');
});

test.each([
  ['BACKOFF_JITTER_FACTOR', 'BACKOFF_', 'use BACKOFF_JITTER ('],
  ['BACKOFF_RANDOMIZATION_FACTOR', 'BACKOFF_', 'use BACKOFF_JITTER ('],
  ['BACKOFF_USE_JITTER', 'BACKOFF_', 'use BACKOFF_JITTER ('],
  ['BACKOFF_RETRY_MAX_ATTEMPTS', 'BACKOFF_', 'use BACKOFF_MAX_ATTEMPTS ('],
  ['backoff_retry_maxattempts', 'BACKOFF_', 'use BACKOFF_MAX_ATTEMPTS ('],
  ['BACKOFF_EXPONENTIAL_FACTOR', 'BACKOFF_', 'use BACKOFF_FACTOR ('],
  ['BACKOFF_RETRY_DELAYS', 'BACKOFF_', 'use BACKOFF_DELAYS'],
  ['BACKOFF_MAX_RETRIES', 'BACKOFF_', 'use BACKOFF_MAX_ATTEMPTS (it counts the first attempt too'],
  ['BACKOFF_MAX_CONCURRENT', 'BACKOFF_', 'use BACKOFF_BUDGET_MAX_CONCURRENT'],
  ['BACKOFF_MAX_JITTER', 'BACKOFF_', 'the variables are '],
  ['BACKOFF_DEFAULT_MAX_DELAY', 'BACKOFF_', 'the variables are '],
  ['BACKOFF_STRATEGY_NAME', 'BACKOFF_', 'the variables are '],
  ['RETRY_BACKOFF_FACTOR', 'RETRY_', 'use RETRY_FACTOR ('],
  ['RETRY_BACK_OFF_STRATEGY', 'RETRY_', 'use RETRY_STRATEGY'],
  ['BACKOFF_PAYMENTS_JITTER_FACTOR', 'BACKOFF_PAYMENTS_', 'use BACKOFF_PAYMENTS_JITTER ('],
])('%s is rejected under %s', (variable, prefix, advice) => {
  expect(() => configFromEnv({ [variable]: '1' }, prefix)).toThrow(
    expect.objectContaining({ key: variable, message: expect.stringContaining(`"${variable}"; ${advice}`) }),
  );
});

test("a variable that could be another policy's says how to name that policy", () => {
  expect(() => configFromEnv({ BACKOFF_DEFAULT_FACTOR: '3' })).toThrow(/a name that is not a retry term$/);
  expect(() => configFromEnv({ BACKOFF_FACTR: '3' })).toThrow(/, BACKOFF_[A-Z_]+$/);
});

test.each([
  'BACKOFF_PAYMENTS_MAX_ATTEMPTS',
  'BACKOFF_PAYMENTS_JITTER_FACTOR',
  'BACKOFF_RETRY_QUEUE_MAX_ATTEMPTS',
  'BACKOFF_BACK_OFFICE_DELAYS',
  'BACKOFF_S3_FACTOR',
])("%s is another policy's", (variable) => {
  expect(configFromEnv({ [variable]: '1' })).toEqual({});
});

test.each(['BACK_OFF_MAX_ATTEMPTS', 'backoff.max-attempts', 'BACKOFF__MAX_ATTEMPTS', 'backoffMaxAttempts'])(
  '%s is read, whatever its separators',
  (variable) => {
    expect(configFromEnv({ [variable]: '3' })).toEqual({ maxAttempts: 3 });
  },
);
