import { formatValidationMessage, describe } from '../validation/check.js';
import { STRATEGY } from '../validation/rules.js';
import { BackoffConfigError } from './backoff-config-error.js';
import { type Field, type Fields, findName } from './field.js';
import { adviseOnKey } from './key-suggestions.js';

/** The variable behind each key of a config that came from the environment, for messages. */
export const variableNames = new WeakMap<object, Parsed<unknown>['sourceKeys']>();

/** Parsed values by canonical key. `sourceKeys` has each key as the user wrote it. */
export interface Parsed<Values> {
  readonly values: Values;
  readonly sourceKeys: Readonly<Record<string, string>>;
}

/** The parsed value, or `undefined` for "not given". */
export function parseValue(key: string, input: unknown, field: Field): unknown {
  const trimmed = typeof input === 'string' ? input.trim() : input;
  if (trimmed === undefined || trimmed === null || trimmed === '') return undefined;
  const value = typeof trimmed === 'string' && field.read ? field.read(trimmed) : trimmed;
  if (!field.test(value)) rejectValue(key, trimmed, field);
  return field.item ? parseItems(key, Array.isArray(value) ? value : [value], field.item) : value;
}

/** An entry can't be "not given", as dropping it would shift the entries after it. */
function parseItems(key: string, items: readonly unknown[], field: Field): unknown[] {
  return Array.from(items, (item, index) => {
    const itemKey = `${key}[${index}]`;
    return parseValue(itemKey, item, field) ?? rejectValue(itemKey, item, field);
  });
}

function rejectValue(key: string, value: unknown, field: Field): never {
  const message = formatValidationMessage(key, field.accepts, value);
  const explanation = typeof value === 'string' && field.explain?.(value);
  throw new BackoffConfigError(key, explanation ? `${message}. ${explanation}` : message);
}

/** One value, under the key that the user wrote and the canonical key. */
export type Entry = readonly [sourceKey: string, key: string, value: unknown];

export function parseEntries<Values>(entries: readonly Entry[], fields: Fields): Parsed<Values> {
  const values: Record<string, unknown> = {};
  const sourceKeys: Record<string, string> = {};
  for (const [sourceKey, key, input] of entries) {
    const value = parseValue(sourceKey, input, fields[key]!);
    if (value === undefined) continue;
    if (key in values && values[key] !== value) {
      throw new BackoffConfigError(sourceKey, `${sourceKeys[key]} and ${sourceKey} disagree; give only one`);
    }
    values[key] = value;
    sourceKeys[key] = sourceKey;
  }
  return { values: values as Values, sourceKeys };
}

/** `path` names the object in messages, where it is nested. */
export function parseObject<Values>(object: unknown, fields: Fields, path?: string): Parsed<Values> {
  if (!isPlainData(object)) {
    throw new BackoffConfigError(
      path ?? 'config',
      formatValidationMessage(path ?? 'config', 'plain keys and values', object),
    );
  }
  const keys = Object.keys(fields);
  const entries = getEntries(object as Record<string, unknown>, keys).map(([name, value]): Entry => {
    const sourceKey = variableNames.get(object as object)?.[name] ?? (path ? `${path}.${name}` : name);
    const key = findName(keys, name);
    if (key) return [sourceKey, key, value];
    const spellings = new Map(keys.map((each) => [each, each]));
    throw new BackoffConfigError(
      sourceKey,
      `Unknown key ${describe(sourceKey)}; ${adviseOnKey('key', name, spellings)}`,
    );
  });
  return parseEntries(entries, fields);
}

/** A config class may hold keys as getters and methods, which `Object.entries` misses. */
function getEntries(object: Record<string, unknown>, keys: readonly string[]): [string, unknown][] {
  const inherited = keys
    .filter((key) => !Object.hasOwn(object, key))
    .map((key): [string, unknown] => {
      const value = object[key];
      return [key, typeof value === 'function' && key !== 'retryOn' ? value.bind(object) : value];
    });
  return [...Object.entries(object), ...inherited];
}

/** A Map, an unawaited promise or a strategy would otherwise be read as an empty config. */
function isPlainData(value: unknown): boolean {
  return /(Object|Module)]/.test(Object.prototype.toString.call(value)) && !STRATEGY.test(value);
}
