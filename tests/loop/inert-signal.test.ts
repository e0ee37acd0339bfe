// The signal of a run that has no `signal` option and no timeout.
import { createRetryingFetch } from '../../src/http/index.js';
import {
  type AttemptContext,
  executeExponentialBackoff,
  Hedge,
  type RetryBudget,
  type RunnerOptions,
} from '../../src/index.js';
import { UNLIMITED_PERMIT, type Limiter } from '../../src/loop/limiter.js';
import { settle, useFakeClock } from '../support/clock.js';
import { boom, failing, setUp } from '../support/tasks.js';

useFakeClock();

const abortError = new DOMException('Stop', 'AbortError');
const getSignal = (options?: RunnerOptions) => setUp(options).runner.run(({ signal }) => signal);

test('each attempt has its own, and none is aborted', async () => {
  const task = failing();
  await settle(setUp().runner.run(task));
  await settle(executeExponentialBackoff(task, { maxAttempts: 2 }));
  const signals = task.mock.calls.map(([context]) => context!.signal);
  expect(new Set(signals).size).toBe(5);
  expect(signals.map((signal) => signal instanceof AbortSignal && signal.aborted)).toEqual(
    Array(5).fill(false),
  );
});

describe.each([{}, { attemptTimeout: 50 }])('with the options %j, the signal', (options) => {
  test('is created once, and only when it is read', async () => {
    const getter = jest.spyOn(AbortController.prototype, 'signal', 'get');
    const context = await setUp(options).runner.run((context) => context);
    expect(context.attempt).toBe(1);
    expect(getter).not.toHaveBeenCalled();
    expect(context.signal).toBe(context.signal);
    expect(new Set(getter.mock.contexts).size).toBe(1);
  });

  test.each<[string, (context: AttemptContext) => object]>([
    ['a spread', (context) => ({ ...context })],
    ['a rest pattern', ({ attempt, ...rest }) => ({ attempt, ...rest })],
    ['Object.freeze', (context) => Object.freeze(context)],
    ['a copy by descriptors', (context) => Object.create(null, Object.getOwnPropertyDescriptors(context))],
  ])('survives %s', async (_, copy) => {
    const [copied, context] = await setUp(options).runner.run((context) => [copy(context), context] as const);
    expect(copied).toEqual({ attempt: 1, signal: expect.any(AbortSignal) });
    expect((copied as AttemptContext).signal).toBe(context.signal);
  });
});

/** Each calls `task` with `signal` in force. An `AbortError` is retried only where the caller has a signal. */
describe.each<[string, (task: () => Promise<never>, signal: AbortSignal) => Promise<unknown>]>([
  ['the option of a run', (task, signal) => setUp().runner.run(task, { signal })],
  ['the option of a runner', (task, signal) => setUp({ signal }).runner.run(task)],
  ['the option of the one-call form', (task, signal) => executeExponentialBackoff(task, { signal })],
  [
    'an argument of a wrapped function',
    (task, signal) => setUp().runner.wrap((_: object) => task())({ signal }),
  ],
  ['the option of a hedge', (task, signal) => new Hedge({ after: 50 }).run(task, { signal })],
  [
    'the option of a fetch',
    (task, signal) => createRetryingFetch(setUp().runner, { fetch: task })('/', { signal }),
  ],
])('as %s', (_, run) => {
  test.each([
    ['an inert signal', () => getSignal(), false],
    [
      'one from a run that was given an inert signal',
      async () => getSignal({ signal: await getSignal() }),
      false,
    ],
    ['the signal of an attempt with a timeout', () => getSignal({ attemptTimeout: 50 }), true],
  ])('%s', async (_, createSignal, isRetried) => {
    const task = jest.fn(() => Promise.reject(abortError));
    expect(await settle(run(task, await createSignal()))).toHaveProperty('error');
    expect(task.mock.calls.length > 1).toBe(isRetried);
  });
});

test('a limiter does not see it, as an option or as an argument', async () => {
  const signal = await getSignal();
  const seen: unknown[] = [];
  const limiter: Limiter = {
    tryAcquire: ({ signals }) => void seen.push(signals),
    enqueue({ signals }, answer) {
      seen.push(signals);
      return void answer(UNLIMITED_PERMIT);
    },
    acquireWithoutQueueing: () => undefined,
    isCircuitOpen: () => false,
  };
  await setUp({ budget: limiter as RetryBudget, signal }).runner.wrap((_: AbortSignal) => 'ok')(signal);
  expect(seen).toEqual([[], []]);
});

test('the retrying fetch sends no signal on a first attempt that nothing can abort', async () => {
  const send = jest.fn<Promise<Response>, Parameters<typeof fetch>>().mockRejectedValue(boom);
  const signal = await getSignal();
  await settle(createRetryingFetch(setUp().runner, { fetch: send })('/', { signal }));
  expect(send.mock.calls[0]![1]!.signal).toBeNull();
});
