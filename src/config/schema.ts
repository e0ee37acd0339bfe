import { BUDGET_RULES, type RetryBudgetOptions } from '../budget/budget-options.js';
import type { RetryBudget } from '../budget/retry-budget.js';
import { type RateOption, UNITS } from '../budget/limits/rate-options.js';
import type { Jitter } from '../jitter/jitter.js';
import { EXECUTE_RULES, type ExecuteOptions } from '../runner/execute-exponential-backoff.js';
import type { BackoffStrategy } from '../strategies/backoff-strategy.js';
import { BOOLEAN, OBJECT, STRATEGY } from '../validation/rules.js';
import type { FullCatalogue } from './catalogue.js';
import { DELAYS_FIELD } from './delays-field.js';
import { createChoiceField, type Field, type Fields, createFields } from './field.js';
import { readBoolean, readRates } from './text.js';

/** Config after parsing. It may also have keys such as `budget.maxWait`. */
export interface ParsedConfig extends Omit<ExecuteOptions, 'jitter' | 'budget'> {
  strategy?: string | BackoffStrategy;
  delays?: readonly number[];
  jitter?: string | number | boolean | Jitter;
  budget?: boolean | RetryBudget | RetryBudgetOptions;
}

const createRateField = (option: RateOption, quantity: string, examples: string): Field => ({
  accepts: `a whole number of ${quantity} (with no thousands separator) in a span of time, such as ${examples} or { ${UNITS[option]}, per }`,
  test: BUDGET_RULES[option].test,
  read: (text) => readRates(text, UNITS[option]),
});

export const BUDGET_FIELDS: Fields = {
  ...createFields(BUDGET_RULES),
  maxRate: createRateField(
    'maxRate',
    'calls',
    '"600/min", "10 calls per second", "20/s, 100/2min", "2/s burst 40"',
  ),
  maxWeight: createRateField(
    'maxWeight',
    'units of weight',
    '"150000/min", "150k tokens a minute", "150k/min, 2M/day"',
  ),
};

/** A key with this prefix sets one option of the budget and leaves the others, which a spread of `budget` can't do. */
export const BUDGET_PREFIX = 'budget.';
export const BUDGET_ENABLED = `${BUDGET_PREFIX}enabled`;

const FIXED_FIELDS: Fields = {
  ...createFields(EXECUTE_RULES),
  delays: DELAYS_FIELD,
  budget: {
    accepts: 'true, false, the options of a budget, or a RetryBudget',
    test: (value) => typeof value === 'boolean' || OBJECT.test(value),
    read: readBoolean,
  },
  ...Object.fromEntries(Object.entries(BUDGET_FIELDS).map(([key, field]) => [BUDGET_PREFIX + key, field])),
  ...createFields({ [BUDGET_ENABLED]: BOOLEAN }),
};

export function createConfigFields({ strategies, jitters }: FullCatalogue): Fields {
  return {
    strategy: createChoiceField(Object.keys(strategies), STRATEGY),
    ...FIXED_FIELDS,
    jitter: allowBoolean(createChoiceField(Object.keys(jitters), EXECUTE_RULES.jitter)),
  };
}

/** "0" and "1" stay numbers. */
function allowBoolean(field: Field): Field {
  return {
    accepts: field.accepts,
    test: (value) => BOOLEAN.test(value) || field.test(value),
    read(text) {
      const value = field.read!(text);
      return typeof value === 'string' && !field.test(value) ? readBoolean(text) : value;
    },
  };
}
