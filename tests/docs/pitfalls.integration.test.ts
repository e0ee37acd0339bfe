import { BackOffRunner, BudgetRefusedError, NoWaitingBackoffStrategy, RetryBudget } from 'backoff-runner';
import { findSnippet, runSnippet } from './run-snippet.js';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

describe('a write with a 2 s deadline, queued behind a 5 s call', () => {
  const sleep = (delay: number) => new Promise((resolve) => setTimeout(resolve, delay));

  function setUp() {
    const budget = new RetryBudget({ maxConcurrent: 1 });
    const runner = new BackOffRunner(new NoWaitingBackoffStrategy(3), { budget });
    void runner.run(() => sleep(5_000));
    return { runner, budget, charge: jest.fn() };
  }

  test('under Promise.race, runs after its caller has timed out', async () => {
    const { runner, charge } = setUp();
    const race = Promise.race([runner.run(charge), sleep(2_000).then(() => 'timed out')]);
    await jest.advanceTimersByTimeAsync(2_000);
    expect(await race).toBe('timed out');
    expect(charge).not.toHaveBeenCalled();

    await jest.advanceTimersByTimeAsync(10_000);
    expect(charge).toHaveBeenCalledTimes(1);
  });

  test("under the manual's totalTimeout, leaves the queue and never runs", async () => {
    const { runner, budget, charge } = setUp();
    const run = runSnippet(findSnippet('charge(payment, signal)'), 'payment', { runner, charge });
    await Promise.all([
      expect(run).rejects.toThrow(BudgetRefusedError),
      jest.advanceTimersByTimeAsync(2_000),
    ]);
    expect(budget.waiting).toBe(0);

    await jest.advanceTimersByTimeAsync(10_000);
    expect(charge).not.toHaveBeenCalled();
  });

  test('under a signal, leaves the queue and never runs', async () => {
    const { runner, budget, charge } = setUp();
    // jest doesn't fake AbortSignal.timeout.
    const controller = new AbortController();
    setTimeout(() => controller.abort(new DOMException('Timed out', 'TimeoutError')), 2_000);
    const run = runner.run(charge, { signal: controller.signal });
    await Promise.all([expect(run).rejects.toThrow('Timed out'), jest.advanceTimersByTimeAsync(2_000)]);
    expect(budget.waiting).toBe(0);

    await jest.advanceTimersByTimeAsync(10_000);
    expect(charge).not.toHaveBeenCalled();
  });
});
