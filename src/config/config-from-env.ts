import { check, type Rule } from '../validation/check.js';
import { OBJECT, STRING } from '../validation/rules.js';
import type { BackoffConfig } from './backoff-config.js';
import { BUILT_IN } from './catalogue.js';
import type { Field, Fields } from './field.js';
import { parseEntries, variableNames } from './parse.js';
import { BUDGET_ENABLED, BUDGET_PREFIX, type ParsedConfig, createConfigFields } from './schema.js';
import { checkMaxDelay } from './strategy-config.js';
import { selectVariables } from './variables.js';

const PREFIX: Rule = {
  accepts: 'a string that is not empty',
  test: (value) => typeof value === 'string' && value !== '',
};

/** Any string may name a custom strategy or jitter, and only `createRunner` receives those. */
const allowAnyName = (field: Field): Field => ({
  ...field,
  test: (value) => STRING.test(value) || field.test(value),
});

const BUILT_IN_FIELDS = createConfigFields(BUILT_IN);
const FIELDS: Fields = {
  ...BUILT_IN_FIELDS,
  strategy: allowAnyName(BUILT_IN_FIELDS.strategy!),
  jitter: allowAnyName(BUILT_IN_FIELDS.jitter!),
};

/** The keys that have a variable. `weight` has none, as it describes one call and not a policy. */
const KEYS = Object.keys(FIELDS).filter(
  (key) => FIELDS[key]!.read && key !== BUDGET_ENABLED && key !== 'weight',
);

/**
 * Reads config from variables such as `BACKOFF_STRATEGY` and `BACKOFF_MAX_ATTEMPTS`, and rejects a mistyped one.
 * @param env Default: `process.env`.
 * @param prefix Default: `BACKOFF_`.
 */
export function configFromEnv(
  env: Readonly<Record<string, string | undefined>> = process.env,
  prefix: string = 'BACKOFF_',
): BackoffConfig<never> {
  check('env', env, OBJECT);
  check('prefix', prefix, PREFIX);
  const entries = selectVariables(env, prefix.replace(/(?<=[a-z\d])$/i, '_'), KEYS);
  const parsed = parseEntries<ParsedConfig>(entries, FIELDS);
  // Checked now, as a copy of this object has no entry in `variableNames`.
  if ('initialDelay' in parsed.values || 'delays' in parsed.values) checkMaxDelay(parsed);
  const config = toSpreadableConfig(parsed.values);
  variableNames.set(config, parsed.sourceKeys);
  return config;
}

/** In a spread, `budget: true` would overwrite the budget's options in the code. `BUDGET=false` takes precedence over any option. */
function toSpreadableConfig({ budget, ...others }: ParsedConfig): BackoffConfig<never> {
  const entries = Object.entries<unknown>(others).filter(
    ([key]) => budget !== false || !key.startsWith(BUDGET_PREFIX),
  );
  if (budget !== undefined) entries.push([budget ? BUDGET_ENABLED : 'budget', budget]);
  return Object.fromEntries(entries);
}
