import { AsyncLocalStorage } from 'node:async_hooks';
import { BackOffRunner, ConstantBackoffStrategy, RetryBudget } from '../../src/index.js';
import { boom, exact, failing, never } from '../support/tasks.js';

// The import above came first: the fake timers are installed after it.
beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const runner = new BackOffRunner(new ConstantBackoffStrategy(100, 3, exact));

test("waits and timeouts follow jest's fake timers", async () => {
  const run = runner.run(failing().mockImplementation(never), { attemptTimeout: 50, totalTimeout: 180 });
  const outcome = jest.fn();
  run.catch(outcome);
  await jest.advanceTimersByTimeAsync(179);
  expect(outcome).not.toHaveBeenCalled();
  await jest.advanceTimersByTimeAsync(1);
  expect(outcome.mock.calls).toEqual([[expect.objectContaining({ name: 'TotalTimeoutError' })]]);
  expect(jest.getTimerCount()).toBe(0);
});

test("attempts and hooks run in their caller's AsyncLocalStorage context, whoever wakes them", async () => {
  const storage = new AsyncLocalStorage<number>();
  const controller = new AbortController();
  const shared = runner.with({ budget: new RetryBudget(), signal: controller.signal, attemptTimeout: 20 });
  const seen: [number, number | undefined][] = [];
  const runs = Array.from({ length: 30 }, (_, id) => {
    const note = () => seen.push([id, storage.getStore()]) > 0;
    const task = () => {
      note();
      return id % 3 === 0 ? 'ok' : id % 3 === 1 ? never() : Promise.reject(boom);
    };
    return storage.run(id, () =>
      shared.run(task, { retryIf: note, onRetry: note, onSuccess: note, onGiveUp: note }),
    );
  });
  const all = Promise.allSettled(runs);
  await jest.advanceTimersByTimeAsync(2_000);
  storage.run(-1, () => controller.abort());
  await jest.runAllTimersAsync();
  await all;
  expect(seen.length).toBeGreaterThan(100);
  expect(seen.filter(([id, store]) => id !== store)).toEqual([]);
});
