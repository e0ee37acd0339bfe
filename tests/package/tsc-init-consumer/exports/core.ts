import {
  BackOffRunner,
  ExponentialBackoffStrategy,
  giveUpOf,
  Hedge,
  logRetries,
  RetryBudget,
} from 'backoff-runner';

export const budget = new RetryBudget();
export const status = budget.status();
export const strategy = new ExponentialBackoffStrategy(100, 5);
export const runner = new BackOffRunner(strategy, { budget });
export const attemptContext = runner.run((context) => context);
export const wrappedFetch = runner.wrap(fetch);
export const iterator = runner.iterate(async function* (context) {
  yield context.attempt;
});
export const hedgeContext = new Hedge({ after: 50 }).run((context) => context);
export const giveUp = giveUpOf(new Error('Failed'));
export const options = { onRetry: logRetries(console.log) };
