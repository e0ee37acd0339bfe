import { deepEqual, equal, match, ok, throws } from 'node:assert/strict';
import { test } from 'node:test';
import {
  AttemptsExhaustedError,
  BackOffRunner,
  executeExponentialBackoff,
  ExponentialBackoffStrategy,
  NoJitter,
  PermanentError,
} from 'backoff-runner';
import pRetry, { AbortError, makeRetriable } from 'p-retry';
import {
  abortAfter,
  boom,
  fail,
  keepsProcessAlive,
  never,
  observe,
  sleep,
  throwing,
  withStatus,
} from './observe.mjs';

const jitter = new NoJitter();
const createRunnerWith = (...args) => new BackOffRunner(new ExponentialBackoffStrategy(...args));
const runner = createRunnerWith(1_000, 11, { maxDelay: Infinity, jitter });

const theirs = (task, options) => observe(task, (recorded) => pRetry(recorded, options));
const ours = (task, options, from = runner) => observe(task, (recorded) => from.run(recorded, options));

test('its defaults', async () => {
  const expected = await theirs(fail);
  equal(expected.calls.length, 11);
  deepEqual(await ours(fail), expected);
});

test('retries, minTimeout, maxTimeout and factor', async () => {
  deepEqual(
    await ours(fail, {}, createRunnerWith(10, 5, { maxDelay: 200, factor: 3, jitter })),
    await theirs(fail, { retries: 4, minTimeout: 10, maxTimeout: 200, factor: 3 }),
  );
});

test('run rejects the options of a strategy, and the one-call form wraps the last error', async () => {
  match((await ours(fail, { maxAttempts: 5 })).error.message, /Unknown option "maxAttempts"/);
  const { error } = await observe(fail, executeExponentialBackoff);
  ok(error instanceof AttemptsExhaustedError);
  equal(error.cause, boom);
});

test('a cap below the first delay', async () => {
  throws(() => createRunnerWith(1_000, 3, { maxDelay: 50 }), RangeError);
  deepEqual(
    await ours(fail, {}, createRunnerWith(50, 3, { maxDelay: 50, jitter })),
    await theirs(fail, { retries: 2, maxTimeout: 50 }),
  );
});

test('randomize', async ({ mock }) => {
  const random = mock.method(Math, 'random', () => 0);
  equal((await theirs(fail, { retries: 1, randomize: true })).at, 1_000);
  equal((await ours(fail, {}, createRunnerWith(1_000, 2))).at, 750);
  random.mock.mockImplementation(() => 0.999_999);
  equal((await theirs(fail, { retries: 1, randomize: true })).at, 2_000);
  equal((await ours(fail, {}, createRunnerWith(1_000, 2))).at, 1_250);
});

test('maxRetryTime', async () => {
  deepEqual((await theirs(fail, { maxRetryTime: 2_000 })).calls, [0, 1_000, 2_000]);
  deepEqual(await ours(fail, { totalTimeout: 2_000 }), { calls: [0, 1_000], error: boom, at: 1_000 });
  equal((await theirs(never, { maxRetryTime: 2_000 })).at, undefined);
  equal((await ours(never, { totalTimeout: 2_000 })).at, 2_000);
});

test('signal', async () => {
  deepEqual(
    await observe(fail, (task) => runner.run(task, { signal: abortAfter(1_500) })),
    await observe(fail, (task) => pRetry(task, { signal: abortAfter(1_500) })),
  );
});

test('unref', async () => {
  for (const unref of [false, true]) {
    equal(await keepsProcessAlive((task) => pRetry(task, { unref })), !unref);
    equal(await keepsProcessAlive((task) => runner.run(task, { unref })), !unref);
  }
});

test('the order of the filter and the hooks', async () => {
  const steps = [];
  const step = (name) => (error) => {
    steps.push(name);
    return (error.error ?? error) === boom;
  };
  const last = new Error('Last');
  const expected = await theirs(throwing(boom, last), {
    shouldRetry: step('filter'),
    onFailedAttempt: step('hook'),
  });
  deepEqual(steps.splice(0), ['hook', 'filter', 'hook', 'filter']);
  const options = { retryIf: step('filter'), onRetry: step('onRetry'), onGiveUp: step('onGiveUp') };
  deepEqual(await ours(throwing(boom, last), options), expected);
  deepEqual(steps, ['filter', 'onRetry', 'filter', 'onGiveUp']);
});

test('shouldConsumeRetry', async () => {
  const limit = withStatus(429);
  const task = () => throwing(limit, boom, limit, boom, boom);
  const their = await theirs(task(), { retries: 2, shouldConsumeRetry: ({ error }) => error !== limit });
  let retriesLeft = 2;
  const retryIf = (error) => error === limit || retriesLeft-- > 0;
  const our = await ours(task(), { retryIf }, createRunnerWith(1_000, Infinity, { jitter }));
  deepEqual(their, { calls: [0, 0, 1_000, 1_000, 3_000], error: boom, at: 3_000 });
  deepEqual(our, { calls: [0, 1_000, 3_000, 7_000, 15_000], error: boom, at: 15_000 });
});

test('AbortError', async () => {
  deepEqual(await ours(throwing(new PermanentError(boom))), await theirs(throwing(new AbortError(boom))));
});

test('makeRetriable', async () => {
  const addLate = async (a, b) => (Date.now() ? a + b : fail());
  const expected = await observe(addLate, (task) => makeRetriable(task)(1, 2));
  equal(expected.value, 3);
  deepEqual(await observe(addLate, (task) => runner.wrap(task)(1, 2)), expected);
});

test("the task's argument", async () => {
  equal((await theirs((attempt) => attempt)).value, 1);
  deepEqual((await ours(({ attempt, signal }) => [attempt, signal.aborted])).value, [1, false]);
});

test('what is retried', async () => {
  equal((await theirs(throwing(new TypeError('Bug')))).calls.length, 1);
  equal((await ours(throwing(new TypeError('Bug')))).value, 'ok');
  equal((await ours(throwing(withStatus(401)))).calls.length, 1);
  deepEqual(
    await ours(throwing(withStatus(401)), { retryIf: () => true }),
    await theirs(throwing(withStatus(401))),
  );
});

test('a thrown value that is no Error', async () => {
  const task = () => Promise.reject('text');
  ok((await theirs(task)).error instanceof TypeError);
  equal((await ours(task)).error, 'text');
});

test('a success after an abort', async () => {
  const slow = () => sleep(100).then(() => 'late');
  equal((await observe(slow, (task) => pRetry(task, { signal: abortAfter(50) }))).error.message, 'Stop');
  equal((await observe(slow, (task) => runner.run(task, { signal: abortAfter(50) }))).value, 'late');
});
