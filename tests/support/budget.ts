import { BackOffRunner, ImmediatelyFailingBackoffStrategy, type RetryBudget } from '../../src/index.js';

/** Fails calls, one at a time, until the state of `budgetKey` is `down`. */
export async function triggerOutage(budget: RetryBudget, budgetKey?: string) {
  const runner = new BackOffRunner(new ImmediatelyFailingBackoffStrategy(), { budget, budgetKey });
  for (let calls = 0; calls < 1_000 && budget.status(budgetKey).state !== 'down'; calls++) {
    await runner.run(() => Promise.reject({ status: 503 })).catch(() => {});
  }
  expect(budget.status(budgetKey).state).toBe('down');
}

/** Replaces `console.warn` with a mock, in a test that provokes the budget's stall warning. */
export const mockWarnings = () => jest.spyOn(console, 'warn').mockImplementation(() => {});
