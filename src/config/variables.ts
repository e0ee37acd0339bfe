import { describe } from '../validation/check.js';
import { BackoffConfigError } from './backoff-config-error.js';
import { BUILT_IN } from './catalogue.js';
import { adviseOnKey } from './key-suggestions.js';
import type { Entry } from './parse.js';
import { unquote } from './text.js';

/** With the words of the keys, strategies and jitters, these describe a retry policy rather than name one. */
const RETRY_TERMS = `
  retries retrying backoff back off policy default defaults config options type mode
  use enable enabled disable disabled with add apply random randomization randomisation
  base first start minimum maximum num number of count limit interval time request
  exp exponent growth increase scale scaling multiplier multiplication multiplicative`;

/**
 * The variables of `env` that set one of `keys` under `prefix`. Any other variable under `prefix` is rejected,
 * unless it has the form prefix + policy name + key.
 */
export function selectVariables(
  env: Readonly<Record<string, unknown>>,
  prefix: string,
  keys: readonly string[],
): Entry[] {
  const suffixes = new Map(keys.map((key) => [key, toSnakeCase(key)]));
  const keysByVariable = new Map(keys.map((key) => [splitWords(prefix + key).join(''), key]));

  return Object.entries(env).flatMap(([variable, value]): Entry[] => {
    if (value === undefined) return [];
    const key = keysByVariable.get(splitWords(variable).join(''));
    if (key) return [[variable, key, typeof value === 'string' ? unquote(value) : value]];

    const name = variable.trim().toUpperCase();
    if (!name.startsWith(prefix.toUpperCase())) return [];
    const suffix = name.slice(prefix.length);
    const qualifier = findQualifier(suffix, [...suffixes.values()]);
    if (qualifier && isPolicyName(qualifier, keys)) return [];

    const spellings = new Map([...suffixes].map(([each, itsSuffix]) => [each, prefix + itsSuffix]));
    const message = `Unknown variable ${describe(variable)}; ${adviseOnKey('variable', suffix, spellings)}`;
    const advice = ". If it is another policy's, give that policy a name that is not a retry term";
    throw new BackoffConfigError(variable, qualifier ? message + advice : message);
  });
}

/** The words of `name` before the longest of `suffixes` that it ends in, if it ends in one. */
function findQualifier(name: string, suffixes: readonly string[]): string[] | undefined {
  const joinedSuffixes = suffixes.map((suffix) => splitWords(suffix).join(''));
  const words = splitWords(name);
  // Only the last few words can spell a suffix, which keeps the search linear in the length of `name`.
  const maxWordCount = Math.max(...joinedSuffixes.map((suffix) => suffix.length));
  for (let start = Math.max(0, words.length - maxWordCount); start < words.length; start++)
    if (joinedSuffixes.includes(words.slice(start).join(''))) return words.slice(0, start);
  return undefined;
}

/** `PAYMENTS` in `BACKOFF_PAYMENTS_FACTOR` names a policy, and `JITTER` in `BACKOFF_JITTER_FACTOR` doesn't. */
function isPolicyName(words: readonly string[], keys: readonly string[]): boolean {
  const names = [...keys, ...Object.keys(BUILT_IN.strategies), ...Object.keys(BUILT_IN.jitters)];
  const terms = new Set([RETRY_TERMS, ...names.map(toSnakeCase)].flatMap(splitWords));
  return words.some((word) => !terms.has(word));
}

function splitWords(name: string): string[] {
  return name.toUpperCase().match(/[^\s_.-]+/g) ?? [];
}

function toSnakeCase(key: string): string {
  return key.replace(/[A-Z]/g, '_$&').replace('.', '_').toUpperCase();
}
