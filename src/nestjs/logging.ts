import { Logger } from '@nestjs/common';
import type { BudgetChange, BudgetState, RetryBudget } from '../budget/retry-budget.js';
import { summarizeError } from '../failure/error-summary.js';
import type { RetryEvent } from '../loop/hooks.js';
import { formatLogLine, formatRetryLine } from '../runner/log-retries.js';
import { describe } from '../validation/check.js';

const logger = new Logger('BackOffRunner');

export function logRetry(event: RetryEvent): void {
  const { name, code, status } = summarizeError(event.error);
  const summary = [name, code, status].filter(Boolean).join(' ');
  logger.warn(summary ? `${formatRetryLine(event)} (${summary})` : formatRetryLine(event));
}

const STATE_DESCRIPTIONS: Readonly<Record<BudgetState, string>> = {
  healthy: 'the adaptive rate limit is off',
  limited: 'the adaptive rate limit is on',
  down: 'only probes are sent',
};

const loggedBudgets = new WeakSet<RetryBudget>();

/** A budget that several runners share is logged once, under the name of the first. */
export function logBudget(budget: RetryBudget, name: string | undefined): void {
  if (loggedBudgets.has(budget)) return;
  loggedBudgets.add(budget);
  budget.subscribe((change) => logChange(change, name));
}

function logChange({ key, state }: BudgetChange, name: string | undefined): void {
  const service = key === undefined ? 'The service' : `The service ${describe(key)}`;
  const line = formatLogLine(name, `${service} is ${state}: ${STATE_DESCRIPTIONS[state]}`);
  if (state === 'healthy') logger.log(line);
  else logger.warn(line);
}
