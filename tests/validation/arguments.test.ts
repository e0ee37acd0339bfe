import { runInNewContext } from 'node:vm';
import * as lib from '../../src/index.js';

const { BackOffRunner, ExponentialBackoffStrategy: Exponential, LinearBackoffStrategy: Linear } = lib;
const asInvalid = (value: unknown) => value as never;
const strategy = new lib.NoWaitingBackoffStrategy(2);
const runner = new BackOffRunner(strategy);

const ATTEMPTS = 'a whole number from 1, or Infinity';
const DELAY = 'a finite number of milliseconds from 0';
const LIMIT = 'a number of milliseconds from 0, or Infinity';
const TIMEOUT = 'a number of milliseconds above 0, or Infinity';

function expectError(actual: unknown, ErrorClass: ErrorConstructor, message: string) {
  expect(actual).toBeInstanceOf(ErrorClass);
  expect((actual as Error).message).toBe(message);
}

function captureError(action: () => unknown) {
  try {
    return action();
  } catch (error) {
    return error;
  }
}

test.each<[string, ErrorConstructor, () => unknown]>([
  ...[NaN, 0, -1, 2.5].map((n): [string, ErrorConstructor, () => unknown] => [
    `maxAttempts must be ${ATTEMPTS}; received ${n}`,
    RangeError,
    () => new Exponential(100, n),
  ]),
  [
    `maxAttempts must be ${ATTEMPTS}; received undefined`,
    TypeError,
    () => new Linear(100, asInvalid(undefined)),
  ],
  [
    `maxAttempts must be ${ATTEMPTS}; received "5"`,
    TypeError,
    () => new lib.NoWaitingBackoffStrategy(asInvalid('5')),
  ],
  [`maxAttempts must be ${ATTEMPTS}; received 5n`, TypeError, () => new Linear(100, asInvalid(5n))],
  [
    `maxAttempts must be ${ATTEMPTS}; received an object`,
    TypeError,
    () => new Linear(100, asInvalid({ secret: 1 })),
  ],
  [`initialDelay must be ${DELAY}; received -1`, RangeError, () => new Linear(-1, 5)],
  [`initialDelay must be ${DELAY}; received Infinity`, RangeError, () => new Linear(Infinity, 5)],
  [`initialDelay must be ${DELAY}; received "100"`, TypeError, () => new Linear(asInvalid('100'), 5)],
  [`maxDelay must be ${LIMIT}; received NaN`, RangeError, () => new Linear(100, 5, { maxDelay: NaN })],
  [
    'maxDelay must be at least initialDelay (100); received 99',
    RangeError,
    () => new Linear(100, 5, { maxDelay: 99 }),
  ],
  [
    'factor must be a finite number from 1; received 0.5',
    RangeError,
    () => new Exponential(1, 5, { factor: 0.5 }),
  ],
  [
    'factor must be a finite number from 1; received Infinity',
    RangeError,
    () => new Exponential(1, 5, { factor: Infinity }),
  ],
  [
    'jitter must be an object with a jitter method; received a function',
    TypeError,
    () => new Linear(1, 5, { jitter: asInvalid(lib.FullJitter) }),
  ],
  [`delay must be ${DELAY}; received -1`, RangeError, () => new lib.ConstantBackoffStrategy(-1, 5)],
  [
    'options must be a plain object; received an object',
    TypeError,
    () =>
      runner.with(
        new (class {
          name = 'x';
          retryIf() {
            return false;
          }
        })(),
      ),
  ],
  ['options must be a plain object; received 2500', TypeError, () => new Exponential(1, 5, asInvalid(2500))],
  ['options must be a plain object; received null', TypeError, () => new Linear(1, 5, asInvalid(null))],
  [
    'options must be a plain object; received an empty array',
    TypeError,
    () => new BackOffRunner(strategy, asInvalid([])),
  ],
  [
    'Unknown option "factor"; the options are maxDelay, jitter',
    TypeError,
    () => new Linear(1, 5, asInvalid({ factor: 2 })),
  ],
  [
    'Unknown option "toString"; the options are factor, maxDelay, jitter',
    TypeError,
    () => new Exponential(1, 5, asInvalid({ toString: 2 })),
  ],
  ['attempt must be a whole number from 1; received 1.5', RangeError, () => strategy.delayFor(1.5)],
  [`previousDelay must be ${DELAY}; received NaN`, RangeError, () => strategy.delayFor(1, NaN)],
  ['range must be a number from 0 to 1; received 25', RangeError, () => new lib.ScatteredJitter(25)],
  ['range must be a number from 0 to 1; received -0.1', RangeError, () => new lib.ScatteredJitter(-0.1)],
  ['random must be a function; received 0.5', TypeError, () => new lib.FullJitter(asInvalid(0.5))],
  [`threshold must be ${DELAY}; received -1`, RangeError, () => new lib.JitterAfterThreshold(-1)],
  [
    'inner must be an object with a jitter method; received null',
    TypeError,
    () => new lib.JitterAfterThreshold(1, asInvalid(null)),
  ],
  [
    'strategy must be an object with a backOff method; received undefined',
    TypeError,
    () => new BackOffRunner(asInvalid(undefined)),
  ],
  ['fn must be a function; received "x"', TypeError, () => runner.wrap(asInvalid('x'))],
  ['open must be a function; received an array', TypeError, () => runner.iterate(asInvalid([1]))],
  ['log must be a function; received an object', TypeError, () => lib.logRetries(asInvalid(console))],
  [`maxWait must be ${LIMIT}; received -1`, RangeError, () => new lib.RetryBudget({ maxWait: -1 })],
  [
    'maxWaiting must be a whole number from 0, or Infinity; received 1.5',
    RangeError,
    () => new lib.RetryBudget({ maxWaiting: 1.5 }),
  ],
  [
    'minPerSecond must be a finite number from 0; received Infinity',
    RangeError,
    () => new lib.RetryBudget({ minPerSecond: Infinity }),
  ],
  [
    'minPerSecond must be a finite number from 0; received -1',
    RangeError,
    () => new lib.RetryBudget({ minPerSecond: -1 }),
  ],
  ...[0, Infinity].map((per): [string, ErrorConstructor, () => unknown] => [
    `maxRate.per must be a finite number of milliseconds above 0; received ${per}`,
    RangeError,
    () => new lib.RetryBudget({ maxRate: { calls: 1, per } }),
  ]),
])('throws: %s', (message, ErrorClass, action) => {
  expectError(captureError(action), ErrorClass, message);
});

test.each<[string, ErrorConstructor, () => Promise<unknown>]>([
  ['task must be a function; received an object', TypeError, () => runner.run(asInvalid(Promise.resolve()))],
  ['task must be a function; received null', TypeError, () => lib.executeExponentialBackoff(asInvalid(null))],
  [
    'jitter must be a number from 0 to 1, or an object with a jitter method; received 2',
    RangeError,
    () => lib.executeExponentialBackoff(() => 1, { jitter: 2 }),
  ],
  [
    'signal must be an AbortSignal; received an object',
    TypeError,
    () => strategy.backOff(1, 'x', { signal: asInvalid(new AbortController()) }),
  ],
])('rejects: %s', async (message, ErrorClass, action) => {
  expectError(await action().catch((error) => error), ErrorClass, message);
});

test.each<[string, unknown, ErrorConstructor, string]>([
  ['retryOn', () => true, TypeError, 'an error class, or an array of them; received a function'],
  [
    'retryOn',
    [Error, { prototype: {} }],
    TypeError,
    'an error class, or an array of them; received an array',
  ],
  ['retryIf', true, TypeError, 'a function; received true'],
  ['retryIfResult', null, TypeError, 'a function; received null'],
  ['retryAfter', 5, TypeError, 'a function; received 5'],
  ['maxRetryAfter', -1, RangeError, `${LIMIT}; received -1`],
  ['attemptTimeout', 0, RangeError, `${TIMEOUT}; received 0`],
  ['totalTimeout', '1s', TypeError, `${TIMEOUT}; received "1s"`],
  ['allowOverlap', 1, TypeError, 'a boolean; received 1'],
  ['unref', 'yes', TypeError, 'a boolean; received "yes"'],
  ['signal', { addEventListener() {} }, TypeError, 'an AbortSignal; received an object'],
  ['signal', new EventTarget(), TypeError, 'an AbortSignal; received an object'],
  ['budget', true, TypeError, 'a RetryBudget, or false; received true'],
  ['name', 7, TypeError, 'a string; received 7'],
  ['onRetry', 'log', TypeError, 'a function; received "log"'],
  ['onSuccess', [], TypeError, 'a function; received an empty array'],
  ['onGiveUp', {}, TypeError, 'a function; received an object'],
])('the option %s rejects %p wherever it is given', async (key, value, ErrorClass, rest) => {
  const options = { [key]: value };
  const task = jest.fn();
  for (const error of [
    captureError(() => new BackOffRunner(strategy, options)),
    captureError(() => runner.with(options)),
    captureError(() => runner.wrap(task, options)),
    captureError(() => runner.iterate(task, options)),
    await runner.run(task, options).catch((error) => error),
    await lib.executeExponentialBackoff(task, options).catch((error) => error),
  ]) {
    expectError(error, ErrorClass, `${key} must be ${rest}`);
  }
  expect(task).not.toHaveBeenCalled();
});

test('an unknown option is named without its value', async () => {
  const error = await runner.run(() => 1, asInvalid({ apiKey: 'hunter2' })).catch((error) => error);
  expect(error.message).toMatch(/^Unknown option "apiKey"; the options are strategy, retryOn, /);
  expect(error.message).not.toContain('hunter2');
  await expect(lib.executeExponentialBackoff(() => 1, asInvalid({ retries: 3 }))).rejects.toThrow(
    'the options are maxAttempts, ',
  );
});

test.each([
  ['with no prototype', Object.create(null)],
  ['from another realm', runInNewContext('({})')],
])('an object %s may be the options', async (_name, options) => {
  options.retryIf = () => false;
  await expect(runner.run(({ attempt }) => Promise.reject(attempt), options)).rejects.toBe(1);
});

test.each<lib.RetryBudgetOptions>([
  { maxWait: 0, maxWaiting: 0, minPerSecond: 0 },
  { maxWait: Infinity, maxWaiting: Infinity },
  { maxWaiting: 1, maxRate: { calls: 1, per: 0.5 } },
])('a budget takes values at the ends of their ranges (%#)', (options) => {
  expect(new lib.RetryBudget(options).status()).toEqual({ state: 'healthy', waiting: 0 });
});
