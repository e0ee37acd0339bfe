import type { RunnerOptions } from '../../src/index.js';
import { getSetup, withRetries } from '../../src/runner/internal.js';
import { settle, useFakeClock } from '../support/clock.js';
import { abortAt, boom, never, setUp } from '../support/tasks.js';

useFakeClock();

/** As `@Retryable` wraps a method whose second parameter is an `@AttemptSignal()`. */
function signalled(act: (call: number) => unknown, options?: RunnerOptions) {
  const signals: AbortSignal[] = [];
  const method = (id: number, signal?: AbortSignal) => act(signals.push(signal!)) ?? id;
  return { signals, call: withRetries(getSetup(setUp(options).runner), method, { signalIndex: 1 }) };
}

test('a timeout aborts the signal, and is retried with the same arguments and a new one', async () => {
  const { call, signals } = signalled((nth) => (nth === 1 ? never() : undefined), { attemptTimeout: 50 });
  expect(await settle(call(42))).toEqual({ value: 42, at: 150 });
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
});

test('there is a signal with no timeout too', async () => {
  const { call, signals } = signalled(() => undefined);
  await call(42);
  expect(signals[0]).toBeInstanceOf(AbortSignal);
});

test("the caller's signal in that place cancels the run", async () => {
  const { call, signals } = signalled(() => Promise.reject(boom));
  expect(await settle(call(42, abortAt(50)))).toEqual({ error: 'stop', at: 50 });
  expect(signals).toHaveLength(1);
});
