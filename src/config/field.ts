import type { Rule } from '../validation/check.js';
import {
  BOOLEAN,
  DELAY,
  FACTOR,
  POSITIVE_LIMIT,
  NON_NEGATIVE_LIMIT,
  NON_NEGATIVE_NUMBER,
  PERIOD,
  STRING,
  TIME_LIMIT,
  TIMEOUT,
} from '../validation/rules.js';
import {
  normalizeName,
  isUnitlessDecimal,
  readBoolean,
  readCount,
  readDuration,
  readNumber,
} from './text.js';

/** How one key is read. The range is the rule of the constructor that will receive the value. */
export interface Field extends Rule {
  /** Only fields that have this can be set from the environment. */
  readonly read?: (text: string) => unknown;
  /** Says why text is invalid, where `accepts` leaves that unclear. */
  readonly explain?: (text: string) => string | undefined;
  /** Makes the field a list, and reads each of its entries. */
  readonly item?: Field;
}

export type Fields = Readonly<Record<string, Field>>;

export const createDurationField = (rule: Rule): Field => ({
  ...rule,
  accepts: `${rule.accepts}, such as 250, "250ms", "1.5s"${rule.test(Infinity) ? ', "unlimited"' : ''} or "2 minutes"`,
  read: readDuration,
  explain: explainDuration,
});

function explainDuration(text: string): string | undefined {
  if (isUnitlessDecimal(text)) return 'Text with a decimal point needs a unit, such as s or ms';
  if (/\d,\d/.test(text))
    return 'A comma between digits is ambiguous: write "1.5s" or "1500", and in a list put a space after each comma';
  return undefined;
}

const createCountField = (rule: Rule): Field => ({
  ...rule,
  accepts: `${rule.accepts} ("unlimited")`,
  read: readCount,
});
const createNumberField = (rule: Rule): Field => ({ ...rule, read: readNumber });

/** The rules whose values can be written as text. */
const FIELDS_BY_RULE = new Map<Rule, Field>([
  [STRING, { ...STRING, read: (text) => text }],
  [BOOLEAN, { ...BOOLEAN, accepts: 'true or false', read: readBoolean }],
  ...[DELAY, PERIOD, TIME_LIMIT, TIMEOUT].map((rule) => [rule, createDurationField(rule)] as const),
  ...[POSITIVE_LIMIT, NON_NEGATIVE_LIMIT].map((rule) => [rule, createCountField(rule)] as const),
  ...[FACTOR, NON_NEGATIVE_NUMBER].map((rule) => [rule, createNumberField(rule)] as const),
]);

export function createFields(rules: Readonly<Record<string, Rule>>): Fields {
  return Object.fromEntries(
    Object.entries(rules).map(([key, rule]) => [key, FIELDS_BY_RULE.get(rule) ?? rule]),
  );
}

/** One of the names, in any spelling, or else whatever `other` accepts. */
export function createChoiceField(names: readonly string[], other: Rule): Field {
  return {
    accepts: `${names.join(', ')}, or ${other.accepts}`,
    test: (value) => names.includes(value as string) || other.test(value),
    read: (text) => findName(names, text) ?? readNumber(text),
  };
}

export function findName(names: readonly string[], text: string): string | undefined {
  const normalized = normalizeName(text);
  // The last, so that a custom name takes precedence over a built-in one.
  return names.filter((name) => normalizeName(name) === normalized).pop();
}
