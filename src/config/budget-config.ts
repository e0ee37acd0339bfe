import { RetryBudget } from '../budget/retry-budget.js';
import { type RateOption, getRateRules, getRequiredKeys, UNITS } from '../budget/limits/rate-options.js';
import { BackoffConfigError } from './backoff-config-error.js';
import { createFields } from './field.js';
import { type Parsed, parseObject, parseValue } from './parse.js';
import { BUDGET_ENABLED, BUDGET_FIELDS, BUDGET_PREFIX, type ParsedConfig } from './schema.js';

/** Builds the budget from `budget` and the keys such as `budget.maxWait`. A later key wins, as in a spread. */
export function buildBudget({ values, sourceKeys }: Parsed<ParsedConfig>): RetryBudget | false {
  const options: Record<string, unknown> = {};
  const optionSourceKeys: Record<string, string> = {};
  let isEnabled = false;
  for (const [key, value] of Object.entries(values)) {
    if (key !== 'budget' && !key.startsWith(BUDGET_PREFIX)) continue;
    // Any other boolean is the value of an option, such as `budget.rateLimitHeaders`.
    const isSwitch = key === BUDGET_ENABLED || (key === 'budget' && typeof value === 'boolean');
    isEnabled = !isSwitch || value !== false;
    if (isSwitch || value instanceof RetryBudget) continue;
    const option = key.slice(BUDGET_PREFIX.length);
    const parsed = option
      ? { values: { [option]: value as unknown }, sourceKeys: { [option]: sourceKeys[key]! } }
      : parseObject<object>(value, BUDGET_FIELDS, sourceKeys[key]);
    Object.assign(options, parsed.values);
    Object.assign(optionSourceKeys, parsed.sourceKeys);
  }
  for (const option of Object.keys(UNITS) as RateOption[])
    if (options[option]) options[option] = parseRates(option, options[option], optionSourceKeys[option]!);
  if (!isEnabled) return false;
  if (!(values.budget instanceof RetryBudget)) return new RetryBudget(options);
  const [key] = Object.values(optionSourceKeys);
  if (key) throw new BackoffConfigError(key, `${key} can't change a budget that was passed as an instance`);
  return values.budget;
}

/** Each item of a list may be text, and so a list itself. */
function parseRates(option: RateOption, input: unknown, path: string): object[] {
  if (Array.isArray(input)) {
    return input.flatMap((item, index) => {
      const value = parseValue(`${path}[${index}]`, item, BUDGET_FIELDS[option]!);
      return value ? parseRates(option, value, `${path}[${index}]`) : [];
    });
  }
  const fields = createFields(getRateRules(option));
  const { values } = parseObject<object>(input, fields, path);
  const missing = getRequiredKeys(option).find((key) => !(key in values));
  if (!missing) return [values];
  const key = `${path}.${missing}`;
  throw new BackoffConfigError(key, `${key} is missing; a rate needs ${UNITS[option]} and per`);
}
