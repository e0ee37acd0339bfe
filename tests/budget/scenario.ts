import {
  BackOffRunner,
  ExponentialBackoffStrategy,
  type RetryBudget,
  type RunnerOptions,
} from '../../src/index.js';
import { clock, libraryTimers, sleep, time } from '../support/clock.js';

export const unavailable = { status: 503 };

export const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

/** Admits `perSecond` calls a second, with a small allowance for bursts. */
export function createRateLimit(perSecond: number) {
  const burst = Math.max(1, perSecond / 10);
  let tokens = burst;
  let filledAt = 0;
  return () => {
    tokens = Math.min(burst, tokens + ((time() - filledAt) * perSecond) / 1000);
    filledAt = time();
    if (tokens < 1) return false;
    tokens--;
    return true;
  };
}

export interface Scenario {
  /** When each caller comes. */
  arrivals: number[];
  /** Whether this call of this caller succeeds. */
  admits(caller: number, attempt: number): boolean;
  error?: unknown;
  latency?: number;
  attempts?: number;
  options?: RunnerOptions;
}

/** Runs a scenario on the fake clock until every run has settled. */
export async function runScenario(scenario: Scenario, budget: RetryBudget | false) {
  const { arrivals, admits, error = unavailable, latency = 20, attempts = 11, options } = scenario;
  const runner = new BackOffRunner(new ExponentialBackoffStrategy(100, attempts), { ...options, budget });
  const result = { served: 0, failedCalls: 0, lastServedAt: 0 };

  async function call(caller: number, attempt: number) {
    const isAdmitted = admits(caller, attempt);
    await sleep(latency);
    if (isAdmitted) return;
    result.failedCalls++;
    throw error;
  }

  const timeoutAt = time() + 3_600_000;
  let settled = 0;
  const runs = arrivals.map(async (at, caller) => {
    await sleep(at);
    await runner.run(({ attempt }) => call(caller, attempt));
    result.served++;
    result.lastServedAt = time();
  });
  for (const run of runs) void run.catch(() => {}).then(() => settled++);
  while (settled < runs.length && time() < timeoutAt) await clock.tickAsync(1_000);
  expect({ unsettled: runs.length - settled, timers: libraryTimers() }).toEqual({ unsettled: 0, timers: 0 });
  return result;
}
