import { PermanentError, RejectedResultError, type RunnerOptions } from '../../src/index.js';
import { derive } from '../../src/runner/internal.js';
import { settle, sleep, useFakeClock } from '../support/clock.js';
import { abortAt, boom, failing, setUp } from '../support/tasks.js';

useFakeClock();

const named = (name: string, cause?: unknown) => Object.assign(new Error(name, { cause }), { name });
const yes = () => true;

test.each<[string, boolean, unknown, RunnerOptions, RunnerOptions?]>([
  ['any error by default', true, new TypeError(), {}],
  ['an AbortError', false, named('AbortError'), {}],
  ['a CanceledError', false, named('CanceledError', boom), {}],
  ['an AbortError caused by a timeout', true, named('AbortError', named('TimeoutError')), {}],
  ['an AbortError that retryIf wants', true, named('AbortError'), { retryIf: yes }],
  ['an AbortError that retryOn wants', true, named('AbortError'), { retryOn: Error }],
  ['a subclass of retryOn', true, new RangeError(), { retryOn: Error }],
  ['another class than retryOn', false, new RangeError(), { retryOn: TypeError }],
  ['one of several classes', true, new RangeError(), { retryOn: [TypeError, RangeError] }],
  ['a string, with retryOn', false, 'text', { retryOn: Error }],
  ['what retryIf refuses', false, boom, { retryIf: () => false }],
  ['what retryIf resolves false for', false, boom, { retryIf: async () => false }],
  ['what retryIf resolves true for', true, boom, { retryIf: async () => true }],
  ['what retryOn alone wants', false, boom, { retryOn: Error, retryIf: () => false }],
  ['what retryIf alone wants', false, boom, { retryOn: TypeError, retryIf: yes }],
  ['what an earlier retryIf refuses', false, boom, { retryIf: () => false }, { retryIf: yes }],
  ['what a later retryIf refuses', false, boom, { retryIf: yes }, { retryIf: () => false }],
  ['what an earlier retryOn refuses', false, boom, { retryOn: TypeError }, { retryOn: Error }],
  ['what both retryOn want', true, new TypeError(), { retryOn: TypeError }, { retryOn: [Error] }],
])('%s is retried: %s', async (...[, retried, error, options, later]) => {
  const { runner, reasons } = setUp(options);
  const outcome = await settle(runner.run(failing(1, error), later));
  expect(outcome).toEqual(retried ? { value: 'ok', at: 100 } : { error, at: 0 });
  expect(reasons).toEqual(retried ? [] : ['not-retryable']);
});

test('retryIf gets the error and the attempt, and outranks exhaustion', async () => {
  const retryIf = jest.fn((_error, attempt) => attempt < 3);
  const { runner, reasons } = setUp({ retryIf });
  await settle(runner.run(failing()));
  expect(retryIf.mock.calls).toEqual([
    [boom, 1],
    [boom, 2],
    [boom, 3],
  ]);
  expect(reasons).toEqual(['not-retryable']);
});

test('a PermanentError ends the run with its cause, regardless of the filters', async () => {
  const { runner, reasons } = setUp({ retryIf: yes });
  const { error, at } = await settle(runner.run(failing(1, new PermanentError(boom))));
  expect(error).toBe(boom);
  expect(at).toBe(0);
  expect(reasons).toEqual(['not-retryable']);
});

describe.each(['retryIf', 'retryIfResult', 'retryAfter', 'onRetry'])('when %s throws', (key) => {
  test.each([new Error('bug'), boom, undefined])('%p, the run rejects with that', async (thrown) => {
    const { runner, reasons } = setUp({
      [key]: () => {
        throw thrown;
      },
    });
    const outcome = await settle(runner.run(failing(key === 'retryIfResult' ? 0 : 1)));
    expect(outcome).toStrictEqual({ error: thrown, at: 0 });
    expect(reasons).toEqual(['callback-failed']);
  });
});

describe('retryIfResult', () => {
  test('retries until a value passes, and skips the filters', async () => {
    const retryIfResult = jest.fn(async (value: number) => value < 30);
    const { runner } = setUp({ retryIf: () => false, retryOn: TypeError });
    expect(await settle(runner.run(({ attempt }) => attempt * 10, { retryIfResult }))).toEqual({
      value: 30,
      at: 200,
    });
    expect(retryIfResult.mock.calls).toEqual([
      [10, 1],
      [20, 2],
      [30, 3],
    ]);
  });

  test('gives up with the last value in a RejectedResultError', async () => {
    const { error } = await settle(setUp({ retryIfResult: yes }).runner.run(({ attempt }) => attempt));
    expect(error).toBeInstanceOf(RejectedResultError);
    expect(error).toHaveProperty('result', 3);
  });

  test("an inner run's rejected result is an ordinary error to the outer filters", async () => {
    const task = failing(1, new RejectedResultError(1));
    expect((await settle(setUp({ retryOn: TypeError }).runner.run(task))).at).toBe(0);
  });

  test('is awaited through an abort, so that a good value is not lost', async () => {
    const retryIfResult = () => sleep(50).then(() => false);
    expect(await settle(setUp({ retryIfResult, signal: abortAt(10) }).runner.run(failing(0)))).toEqual({
      value: 'ok',
      at: 50,
    });
  });

  test('is not called for an attempt that timed out', async () => {
    const retryIfResult = jest.fn();
    await settle(setUp({ retryIfResult, totalTimeout: 10 }).runner.run(() => sleep(50)));
    expect(retryIfResult).not.toHaveBeenCalled();
  });
});

test.each([
  ['what it names', boom, 1],
  ['what the default rule refuses', { status: 400 }, 1],
  ['anything else', new Error('Down'), 3],
])("under an integration's neverRetry, %s makes the right number of calls", async (_name, error, calls) => {
  const task = failing(Infinity, error);
  await settle(derive(setUp().runner, { neverRetry: (thrown) => thrown === boom }).run(task));
  expect(task).toHaveBeenCalledTimes(calls);
});

test('retryIfResult is called for an attempt that beat its timeout', async () => {
  const { runner } = setUp({ attemptTimeout: 50, retryIfResult: (attempt) => attempt === 1 });
  expect((await settle(runner.run(({ attempt }) => attempt))).value).toBe(2);
});
