import { BackOffRunner, NoWaitingBackoffStrategy, RetryBudget } from 'backoff-runner';
import { bullmqBackoff, isTransactionConflict } from 'backoff-runner/adapters';

const RUN_COUNT = 30;

/** How the adapters classify `error`, and the state of a budget after `RUN_COUNT` runs that fail with it. */
export async function classifyWithBudget(error) {
  const strategy = new NoWaitingBackoffStrategy(2);
  const budget = new RetryBudget({ maxWait: 0 });
  using runner = new BackOffRunner(strategy, { budget });
  for (let run = 0; run < RUN_COUNT; run++) await runner.run(() => Promise.reject(error)).catch(() => {});
  return {
    conflict: isTransactionConflict(error),
    jobRetried: bullmqBackoff(strategy)(1, 'custom', error) >= 0,
    budgetState: budget.status().state,
  };
}
