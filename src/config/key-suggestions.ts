import { findName } from './field.js';
import { normalizeName } from './text.js';

interface Suggestion {
  readonly key: string;
  /** How the value may differ from that of the other library's key, which is why that key is not simply read. */
  readonly note?: string;
  /** Other libraries' names for the key, after `normalizeName`. */
  readonly synonyms: RegExp;
}

const DURATION_NOTE = 'a number with no unit is milliseconds';

const SUGGESTIONS: readonly Suggestion[] = [
  {
    key: 'maxAttempts',
    note: 'it counts the first attempt too, so the number of retries is one less: 3 retries are 4 attempts',
    synonyms: /^(max|maximum|num|numberof)?(retries|retry(count|limit|attempts|times)?)$/,
  },
  {
    key: 'maxAttempts',
    note: 'the total number of calls, the first included',
    synonyms: /^(max|maximum|num|numof|total)?(attempts?|tries)$/,
  },
  {
    key: 'initialDelay',
    note: DURATION_NOTE,
    synonyms:
      /^(initial|base|min|minimum|first|start|starting)?(retry)?(delay|interval|backoff|wait)$|^mintimeout$/,
  },
  {
    key: 'maxDelay',
    note: DURATION_NOTE,
    synonyms: /^(max|maximum)(retry)?(delay|interval|backoff|timeout)$|^(backoff)?(cap|max)$/,
  },
  {
    key: 'factor',
    note: 'each delay is this many times the one before',
    synonyms:
      /^(delay|growth|exponential)?(factor|multiplier|coefficient)$|^timemultiple$|^(exp|exponential)base$/,
  },
  {
    key: 'jitter',
    note: 'a name such as "full", or a scatter range from 0 to 1',
    synonyms:
      /^(jitter|randomi[sz]ation)(factor|range|ratio|type|mode|enabled)?$|^randomi[sz]e$|^(use|enable)jitter$/,
  },
  { key: 'strategy', synonyms: /^(backoff)?(type|policy|algorithm)$/ },
  { key: 'delays', note: DURATION_NOTE, synonyms: /^(schedule|intervals|sequence)$/ },
  { key: 'attemptTimeout', note: 'for one attempt', synonyms: /^(pertry|perattempt|request)?timeout$/ },
  {
    key: 'totalTimeout',
    note: 'for the whole run',
    synonyms: /^(timeout|deadline|max(elapsed|retry)?time|maxduration)$/,
  },
  { key: 'maxConcurrent', synonyms: /^(max)?concurrency$/ },
];

/** Words around a key that don't change which key is meant, as in `retry_delay_ms`. */
const REDUNDANT_PREFIX = /^(retry|backoff)+/;
const UNIT_SUFFIX = /(in)?(ms|millis|milliseconds|secs?|seconds)$/;

/**
 * The end of the message for an unknown key: the key to use instead, or else all the keys.
 * @param spellings How the user would write each accepted key, by key.
 */
export function adviseOnKey(
  kind: 'key' | 'variable',
  unknownKey: string,
  spellings: ReadonlyMap<string, string>,
): string {
  const suggestion = suggestKey(unknownKey, spellings);
  return suggestion ? `use ${suggestion}` : `the ${kind}s are ${[...spellings.values()].join(', ')}`;
}

function suggestKey(unknownKey: string, spellings: ReadonlyMap<string, string>): string | undefined {
  const keys = [...spellings.keys()];
  const resolveKey = (name: string): string | undefined =>
    findName(keys, name) ?? findName(keys, `budget.${name}`);
  const formatKey = (key: string, note?: string): string => spellings.get(key)! + (note ? ` (${note})` : '');

  const normalized = normalizeName(unknownKey.slice(0, 100));
  const withoutUnit = normalized.replace(UNIT_SUFFIX, '');
  for (const name of [withoutUnit, withoutUnit.replace(REDUNDANT_PREFIX, '')]) {
    const matches = SUGGESTIONS.filter(({ key, synonyms }) => synonyms.test(name) && resolveKey(key));
    if (matches.length) return matches.map(({ key, note }) => formatKey(resolveKey(key)!, note)).join(' or ');
    const key = resolveKey(name);
    if (key) return formatKey(key, withoutUnit === normalized ? undefined : DURATION_NOTE);
  }
  return undefined;
}
