import { type Attributes, type BatchObservableResult, type Meter, metrics } from '@opentelemetry/api';
import type { BudgetState, BudgetStatus, RetryBudget } from '../budget/retry-budget.js';
import { check, checkOptions, type Rules } from '../validation/check.js';
import { createShapeRule, STRING } from '../validation/rules.js';
import { omitUndefined } from './attributes.js';
import { createGauges, type Gauges, METER, METER_NAME } from './instruments.js';

/** How a budget's gauges are labelled, and where they go. */
export interface ObserveBudgetOptions {
  /** The attribute `backoff.name`, which identifies the budget. Default: none. */
  name?: string | undefined;
  /** The `budgetKey`s that get a series of their own. All other runs share one. Default: none. */
  keys?: readonly string[] | undefined;
  /** Default: the meter `backoff-runner` of the global provider. */
  meter?: Meter | undefined;
}

const BUDGET = createShapeRule('a RetryBudget', 'getStatuses');
const RULES: Rules<ObserveBudgetOptions> = {
  name: STRING,
  keys: { accepts: 'an array of strings', test: (value) => Array.isArray(value) && value.every(STRING.test) },
  meter: METER,
};

const SEVERITY: Readonly<Record<BudgetState, number>> = { healthy: 0, limited: 1, down: 2 };

/**
 * Reports a budget with the gauges `backoff.budget.state` (0 healthy, 1 limited, 2 down) and `backoff.budget.waiting`.
 * Returns the function that stops that.
 */
export function observeBudget(budget: RetryBudget, options: ObserveBudgetOptions = {}): () => void {
  check('budget', budget, BUDGET);
  checkOptions(options, RULES);
  const { name, meter } = options;
  const keys = new Set(options.keys);

  function attachTo(target: Meter): () => void {
    const gauges = createGauges(target);
    const callback = (result: BatchObservableResult): void => {
      for (const [key, statuses] of groupBySeries(budget, keys)) {
        record(result, gauges, statuses, omitUndefined({ 'backoff.name': name, 'backoff.budget.key': key }));
      }
    };
    target.addBatchObservableCallback(callback, [gauges.state, gauges.waiting]);
    return () => target.removeBatchObservableCallback(callback, [gauges.state, gauges.waiting]);
  }

  return meter ? attachTo(meter) : followGlobalProvider(budget, attachTo);
}

/** Keys may have unbounded cardinality, so only the listed ones get their own series. */
function groupBySeries(
  budget: RetryBudget,
  keys: ReadonlySet<string>,
): Map<string | undefined, BudgetStatus[]> {
  const series = new Map<string | undefined, BudgetStatus[]>([[undefined, []]]);
  for (const key of keys) series.set(key, []);
  for (const status of budget.getStatuses()) (series.get(status.key) ?? series.get(undefined)!).push(status);
  return series;
}

function record(
  result: BatchObservableResult,
  gauges: Gauges,
  statuses: BudgetStatus[],
  attributes: Attributes,
): void {
  const worst = statuses.reduce((severity, { state }) => Math.max(severity, SEVERITY[state]), 0);
  const waiting = statuses.reduce((sum, status) => sum + status.waiting, 0);
  result.observe(gauges.state, worst, attributes);
  result.observe(gauges.waiting, waiting, attributes);
}

/** A meter obtained before the SDK starts stays a no-op, so check the provider again on each change of state. */
function followGlobalProvider(budget: RetryBudget, attachTo: (meter: Meter) => () => void): () => void {
  let provider = metrics.getMeterProvider();
  let detach = attachTo(provider.getMeter(METER_NAME));
  const unsubscribe = budget.subscribe(() => {
    if (provider === metrics.getMeterProvider()) return;
    detach();
    provider = metrics.getMeterProvider();
    detach = attachTo(provider.getMeter(METER_NAME));
  });
  return () => {
    unsubscribe();
    detach();
  };
}
