import { AsyncLocalStorage } from 'node:async_hooks';
import { type AttemptContext, RetryBudget, type RetryBudgetOptions } from '../../src/index.js';
import { triggerOutage } from '../support/budget.js';
import { clock, outcomeOf, settle, time, useFakeClock } from '../support/clock.js';
import { abortAt, boom, failing, never, setUp } from '../support/tasks.js';
import { times } from './scenario.js';

useFakeClock();

/** A service that served 100 calls a second, and has just gone down. */
async function setUpOutage(options?: RetryBudgetOptions) {
  const budget = new RetryBudget(options);
  const { runner } = setUp({ budget });
  await Promise.all(times(200, () => runner.run(() => 'ok')));
  clock.tick(1_000);
  await triggerOutage(budget);
  return { budget, runner, start: time() };
}

test.each([
  [999, false],
  [1_000, true],
])(
  'after 500 ms in the queue, a deadline of %d ms lowers the next slow start: %s',
  async (totalTimeout, isSlow) => {
    const { runner } = await setUpOutage();
    await settle(runner.run(never, { totalTimeout }));
    const [first, second] = (await settle(Promise.all(times(2, () => runner.run(time))))).value!.sort();
    expect(second! - first! > 100).toBe(isSlow);
  },
);

describe('an aborted attempt', () => {
  const untilAborted = ({ signal }: AttemptContext) =>
    new Promise((_, reject) => signal!.addEventListener('abort', () => reject(boom)));

  test('shows nothing about the service', async () => {
    const budget = new RetryBudget();
    const { runner } = setUp({ budget });
    await settle(Promise.allSettled(times(30, () => runner.run(untilAborted, { signal: abortAt(10) }))));
    expect(budget.status().state).toBe('healthy');
  });

  test('makes way for the next probe', async () => {
    const { runner, start } = await setUpOutage();
    void outcomeOf(runner.run(untilAborted, { signal: abortAt(600) }));
    await clock.tickAsync(700);
    expect((await settle(runner.run(time))).value).toBe(start + 1_000);
  });
});

describe('with maxWait 0, a retry', () => {
  test('goes while the service is healthy', async () => {
    const { runner } = setUp({ budget: new RetryBudget({ maxWait: 0 }) });
    expect(await settle(runner.run(failing(1)))).toEqual({ value: 'ok', at: 100 });
  });

  test('is rejected if the rate limit has no capacity for it', async () => {
    const budget = new RetryBudget({ maxWait: 0 });
    const { runner, reasons } = setUp({ budget });
    await triggerOutage(budget);
    clock.tick(500);
    await runner.run(() => 'ok');
    expect(await settle(runner.run(failing(1)))).toEqual({ error: boom, at: 600 });
    expect(reasons).toEqual(['budget']);
  });
});

test('a budget with no listener prints nothing', async () => {
  const printed = jest.spyOn(console, 'error').mockImplementation();
  await setUpOutage();
  expect(printed).not.toHaveBeenCalled();
});

test('AsyncLocalStorage is entered only for attempts under a limit', async () => {
  let library!: typeof import('../../src/index.js');
  jest.isolateModules(() => (library = jest.requireActual('../../src/index.js')));
  const budget = new library.RetryBudget();
  const runner = new library.BackOffRunner(new library.ImmediatelyFailingBackoffStrategy(), { budget });
  const on = jest.spyOn(AsyncLocalStorage.prototype, 'run');
  await Promise.allSettled(times(12, () => runner.run(failing())));
  expect(on).not.toHaveBeenCalled();
  await settle(runner.run(() => 'ok'));
  expect(on).toHaveBeenCalledTimes(1);
});
