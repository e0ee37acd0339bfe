import { RetryBudget, type RetryBudgetOptions, type RunnerOptions } from '../../src/index.js';
import { settle, sleep, time } from '../support/clock.js';
import { setUp } from '../support/tasks.js';

export const CONCURRENCY_OF_ONE = { maxConcurrent: 1 };
export const ONE_PER_SECOND = { maxRate: { calls: 1, per: 1_000 } };

export function setUpLimitedRunner(limits: RetryBudgetOptions, options?: RunnerOptions) {
  const budget = new RetryBudget(limits);
  return { budget, ...setUp({ budget, ...options }) };
}

/** A task that takes `ms` milliseconds, and resolves with the time at which it began. */
export const createTimedTask = (ms: number) => () => {
  const start = time();
  return sleep(ms).then(() => start);
};

export const getStartTimes = async (runs: Promise<number>[]) => (await settle(Promise.all(runs))).value;
