/** A validation rule for an argument. Constructors and config share these, so each range is written once. */
export interface Rule {
  /** Completes the sentence "x must be …". */
  readonly accepts: string;
  readonly test: (value: unknown) => boolean;
  /** A number that fails a numeric rule throws a `RangeError`; any other invalid value throws a `TypeError`. */
  readonly numeric?: true;
}

/** One rule for each key of an options object. */
export type Rules<Options> = { readonly [Key in keyof Options]-?: Rule };

const MAX_QUOTED_LENGTH = 100;

function quote(text: string): string {
  const start = JSON.stringify(text.slice(0, MAX_QUOTED_LENGTH));
  return text.length > MAX_QUOTED_LENGTH ? `${start}… (${text.length} characters)` : start;
}

/** Formats a value for an error message. Objects may hold secrets, so only their type is shown. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'function') return 'a function';
  if (Array.isArray(value)) return value.length ? 'an array' : 'an empty array';
  if (typeof value === 'object' && value) return 'an object';
  return typeof value === 'bigint' ? `${value}n` : String(value);
}

export function formatValidationMessage(name: string, accepts: string, value: unknown): string {
  return `${name} must be ${accepts}; received ${describe(value)}`;
}

export function causedBy(cause: unknown): ErrorOptions {
  return cause === undefined ? {} : { cause };
}

/** Sets `error.cause`, unless it has one, to the failure that was being handled when `error` was thrown. */
export function withCause(error: unknown, cause: unknown): unknown {
  if (!('cause' in Object(error))) Reflect.defineProperty(Object(error) as object, 'cause', { value: cause });
  return error;
}

/** Throws unless `value` passes `rule`. `cause` is the failure that is being handled, if any. */
export function check(name: string, value: unknown, rule: Rule, cause?: unknown): void {
  if (rule.test(value)) return;
  const ErrorClass = rule.numeric && typeof value === 'number' ? RangeError : TypeError;
  throw new ErrorClass(formatValidationMessage(name, rule.accepts, value), causedBy(cause));
}

/** The methods and getters of a class are not enumerable, and would be silently dropped. */
export const PLAIN_OBJECT: Rule = {
  accepts: 'a plain object',
  test(value) {
    const prototype: unknown = value ? Object.getPrototypeOf(value) : undefined;
    // Another realm has an `Object.prototype` of its own.
    return (
      prototype === Object.prototype ||
      prototype === null ||
      (Boolean(prototype) && !Object.getPrototypeOf(prototype))
    );
  },
};

/** Rejects unknown keys and invalid values. `undefined` means "not given". `onUnknown` may throw a better message. */
export function checkOptions(
  options: object,
  rules: Readonly<Record<string, Rule>>,
  onUnknown?: (key: string) => void,
): void {
  check('options', options, PLAIN_OBJECT);
  for (const key in options) {
    if (!Object.hasOwn(rules, key)) {
      onUnknown?.(key);
      throw new TypeError(
        `Unknown option ${describe(key)}; the options are ${Object.keys(rules).join(', ')}`,
      );
    }
    const value: unknown = options[key as keyof object];
    if (value !== undefined) check(key, value, rules[key]!);
  }
}
