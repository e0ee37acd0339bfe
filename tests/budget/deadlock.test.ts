import { BudgetRefusedError, RetryBudget, type RunnerOptions } from '../../src/index.js';
import { mockWarnings } from '../support/budget.js';
import { clock, outcomeOf, settle, sleep, time, useFakeClock } from '../support/clock.js';
import { boom, setUp } from '../support/tasks.js';

useFakeClock();

const REASON =
  "it was chosen to end a deadlock, in which attempts on several keys held every maxConcurrent slot and waited for each other's";

function setUpKeys(maxConcurrent = 1, options: RunnerOptions = { retryIf: () => false }) {
  const { runner } = setUp({ budget: new RetryBudget({ maxConcurrent }), ...options });
  const runOn = <T>(budgetKey: string | undefined, task: () => T | Promise<T>) =>
    runner.run(task, { budgetKey });
  /** Holds a slot of `outerKey`, and after `delay` milliseconds awaits a run on `innerKey`. */
  const runNested = (outerKey: string, innerKey: string, delay: number) =>
    runOn(outerKey, () => sleep(delay).then(() => runOn(innerKey, time)));
  return { runner, runOn, runNested };
}

/** The value of each run, or for a deadlock's victim, the time of its rejection. */
async function getResults(...runs: Promise<unknown>[]) {
  const { value } = await settle(Promise.all(runs.map(outcomeOf)));
  return value!.map(({ value, error, at }) =>
    String(error).includes('deadlock') ? `victim at ${at}` : (error ?? value),
  );
}

describe('the victim of a deadlock', () => {
  test('rejects with a BudgetRefusedError that names it, and its ancestor retries', async () => {
    const errors: unknown[] = [];
    const { runNested } = setUpKeys(1, { onRetry: ({ error }) => void errors.push(error) });
    expect(await getResults(runNested('a', 'b', 5), runNested('b', 'a', 5))).toEqual([1_110, 1_005]);
    expect(errors).toEqual([expect.any(BudgetRefusedError)]);
    expect(errors[0]).toMatchObject({
      budgetKey: 'b',
      message: `The retry budget rejected a run before its first attempt: ${REASON}`,
    });
  });

  test('rejects with a plain Error whose cause is its last error, if it has made an attempt', async () => {
    const { runner, runNested } = setUpKeys(1, {});
    const fail = jest.fn(() => Promise.reject(boom));
    const first = outcomeOf(
      runner.run(() => runner.run(fail, { budgetKey: 'b' }), { budgetKey: 'a', retryIf: () => false }),
    );
    await settle(sleep(10).then(() => runNested('b', 'a', 5)));
    const { error } = await first;
    expect(error).toMatchObject({
      name: 'Error',
      message: `The retry budget rejected a retry: ${REASON}`,
      cause: boom,
    });
    expect(fail).toHaveBeenCalledTimes(1);
  });

  test('is the newest waiter for its key', async () => {
    const { runNested } = setUpKeys(2);
    const runs = [
      runNested('a', 'b', 5),
      runNested('a', 'b', 5),
      runNested('b', 'a', 1),
      runNested('b', 'a', 2),
    ];
    const results = await getResults(...runs);
    expect(results.filter((result) => typeof result === 'string')).toHaveLength(1);
    expect(typeof results[2]).toBe('number');
  });

  test('is the only one, in a cycle of three keys', async () => {
    const { runNested } = setUpKeys();
    expect(await getResults(runNested('a', 'b', 5), runNested('b', 'c', 5), runNested('c', 'a', 5))).toEqual([
      'victim at 1005',
      1_005,
      1_005,
    ]);
  });

  test('is never a run that waits for the cycle from outside it', async () => {
    const { runOn, runNested } = setUpKeys();
    const outside = [runNested('c', 'a', 1), sleep(1).then(() => runOn('c', time))];
    const results = await getResults(...outside, runNested('a', 'b', 5), runNested('b', 'a', 5));
    expect(results.map((result) => typeof result).slice(0, 2)).toEqual(['number', 'number']);
    expect(results.filter((result) => typeof result === 'string')).toHaveLength(1);
  });

  test('has waited for a second, however long the other run has', async () => {
    const { runNested } = setUpKeys();
    const results = await getResults(runNested('a', 'b', 5), runNested('b', 'a', 4_500));
    expect(results).toEqual([5_500, 'victim at 5500']);
  });
});

describe('there is no deadlock', () => {
  test('if an attempt in the cycle ends within a second, as it does not await its nested run', async () => {
    const { runOn, runNested } = setUpKeys();
    const other = runNested('b', 'a', 0);
    const detached = runOn('a', async () => {
      const nested = runOn('b', time);
      await sleep(999);
      return [nested];
    });
    expect(
      await getResults(
        detached.then(([nested]) => nested),
        other,
      ),
    ).toEqual([999, 999]);
  });

  test('while one slot of the cycle is held by an attempt that waits for no key', async () => {
    const { runOn, runNested } = setUpKeys(2);
    const runs = [runNested('a', 'b', 5), runNested('a', 'b', 5), runNested('b', 'a', 5)];
    expect(
      await getResults(
        ...runs,
        runOn('b', () => sleep(5_000).then(time)),
      ),
    ).toEqual([5_000, 5_000, 5_000, 5_000]);
  });

  test('in a chain of keys that ends at a slow attempt', async () => {
    const { runOn, runNested } = setUpKeys();
    const runs = [
      runNested('a', 'b', 5),
      runNested('b', 'c', 5),
      runOn('c', () => sleep(5_000).then(time)),
      runOn('a', time),
    ];
    expect(await getResults(...runs)).toEqual([5_000, 5_000, 5_000, 5_000]);
  });
});

describe('the stall warning', () => {
  test.each([
    [undefined, ''],
    ['eu', ' of budgetKey "eu"'],
    ['a\nb', ' of budgetKey "a\\nb"'],
  ])('is logged once for each budget, after a minute with no release on key %j', async (key, keyText) => {
    const warn = mockWarnings();
    const { runOn } = setUpKeys();
    const stall = (budgetKey?: string) =>
      Promise.all([runOn(budgetKey, () => sleep(200_000)), runOn(budgetKey, time)]);
    const first = stall(key);
    await clock.tickAsync(59_999);
    expect(warn).not.toHaveBeenCalled();
    await clock.tickAsync(1);
    expect(warn).toHaveBeenCalledTimes(1);
    await settle(Promise.all([first, stall('other')]));
    expect(warn.mock.calls).toEqual([
      [
        `backoff-runner: runs are queued, and no maxConcurrent slot${keyText} has been released for 60 s. ` +
          'If the tasks await a run that began outside them, such as a shared login, they are deadlocked: ' +
          'give that run `budget: false` or another budgetKey.',
      ],
    ]);
  });

  test.each([
    ['no run is queued', [200_000]],
    ['a slot is released each minute', [59_000, 59_000, 59_000, 59_000]],
  ])('is not logged if %s', async (_, durations) => {
    const warn = mockWarnings();
    const { runOn } = setUpKeys();
    await settle(Promise.all(durations.map((duration) => runOn('a', () => sleep(duration)))));
    expect(warn).not.toHaveBeenCalled();
  });
});
