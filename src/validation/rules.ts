import type { Rule } from './check.js';

// The PURE marks let a bundler drop the rules that a program doesn't use.

function createNumberRule(accepts: string, test: (value: number) => boolean): Rule {
  return { accepts, test: (value) => typeof value === 'number' && test(value), numeric: true };
}

function createTypeRule(type: 'boolean' | 'function' | 'string'): Rule {
  return { accepts: `a ${type}`, test: (value) => typeof value === type };
}

/** Duck-typed, so that values from another realm or a polyfill pass. */
export function createShapeRule(accepts: string, method: string): Rule {
  return {
    accepts,
    test: (value) => typeof (value as Record<string, unknown> | undefined)?.[method] === 'function',
  };
}

export const FUNCTION = /* @__PURE__ */ createTypeRule('function');
export const BOOLEAN = /* @__PURE__ */ createTypeRule('boolean');
export const STRING = /* @__PURE__ */ createTypeRule('string');
export const OBJECT: Rule = {
  accepts: 'an object',
  test: (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
};
export const ARRAY: Rule = { accepts: 'an array', test: (value) => Array.isArray(value) };
export const DELAY_LIST: Rule = {
  accepts: 'an array of one or more delays',
  test: (value) => Array.isArray(value) && value.length > 0,
};

export const JITTER = /* @__PURE__ */ createShapeRule('an object with a jitter method', 'jitter');
export const STRATEGY = /* @__PURE__ */ createShapeRule('an object with a backOff method', 'backOff');
export const SIGNAL = /* @__PURE__ */ createShapeRule('an AbortSignal', 'throwIfAborted');

export const NUMBER = /* @__PURE__ */ createNumberRule('a number', (n) => !Number.isNaN(n));
export const FRACTION = /* @__PURE__ */ createNumberRule('a number from 0 to 1', (n) => n >= 0 && n <= 1);
export const FACTOR = /* @__PURE__ */ createNumberRule(
  'a finite number from 1',
  (n) => n >= 1 && n < Infinity,
);
export const POSITIVE_INTEGER = /* @__PURE__ */ createNumberRule(
  'a whole number from 1',
  (n) => Number.isInteger(n) && n > 0,
);
export const POSITIVE_LIMIT = /* @__PURE__ */ createNumberRule(
  'a whole number from 1, or Infinity',
  (n) => n === Infinity || POSITIVE_INTEGER.test(n),
);
export const DELAY = /* @__PURE__ */ createNumberRule(
  'a finite number of milliseconds from 0',
  (n) => n >= 0 && n < Infinity,
);
export const TIME_LIMIT = /* @__PURE__ */ createNumberRule(
  'a number of milliseconds from 0, or Infinity',
  (n) => n >= 0,
);
// Elsewhere a timeout of 0 often means "none", so it is rejected as ambiguous.
export const TIMEOUT = /* @__PURE__ */ createNumberRule(
  'a number of milliseconds above 0, or Infinity',
  (n) => n > 0,
);

export function createMaxDelayRule(initialDelay: number, name: string = 'initialDelay'): Rule {
  return createNumberRule(`at least ${name} (${initialDelay})`, (n) => n >= initialDelay);
}

export const NON_NEGATIVE_NUMBER = /* @__PURE__ */ createNumberRule(
  'a finite number from 0',
  (n) => n >= 0 && n < Infinity,
);
export const NON_NEGATIVE_LIMIT = /* @__PURE__ */ createNumberRule(
  'a whole number from 0, or Infinity',
  (n) => n === 0 || POSITIVE_LIMIT.test(n),
);
export const PERIOD = /* @__PURE__ */ createNumberRule(
  'a finite number of milliseconds above 0',
  (n) => n > 0 && n < Infinity,
);
