import { check } from '../validation/check.js';
import { NUMBER } from '../validation/rules.js';

const DECIMAL = /^\d+(\.\d+)?$/;
/** Go's duration format: "20ms", "1.5s", "6m0s". */
const DURATION = /^(?:(\d+)h)?(?:(\d+)m)?(?:([\d.]+)s)?(?:([\d.]+)ms)?$/;
/** Required in a date, as `Date.parse` accepts even "-1". */
const TIME_OF_DAY = /\d:\d\d:\d\d/;
/** `Date.prototype.toString` adds the zone's name in brackets. */
const TIME_ZONE = /(Z|GMT|UTC|[ECMP][SD]T|[+-]\d\d?(:?\d\d)?)( \(.*)?$/i;

/** A larger number is a Unix time: as a delay this is 31 years, and as a time it is in 2001. */
const MAX_DELAY_SECONDS = 1e9;

/**
 * Parses a `Retry-After` or rate-limit reset header into milliseconds. Accepts seconds, a duration such as "1m30s", an
 * HTTP or RFC 3339 date, or a Unix time, and returns the maximum of a list. A past time gives 0, and any other value
 * `undefined`.
 * @param now In milliseconds since the epoch. Default: `Date.now()`.
 */
export function parseRetryAfter(
  value: string | null | undefined,
  now: number = Date.now(),
): number | undefined {
  check('now', now, NUMBER);
  return typeof value === 'string' ? parseMaxDelay([value], now) : undefined;
}

/** The maximum delay in these header values, as a non-negative integer of milliseconds. */
export function parseMaxDelay(values: readonly (string | undefined)[], now: number): number | undefined {
  // A value may itself be a list. Splitting also separates a date from its weekday, which parsing doesn't need.
  const texts = values.join().split(',');
  const delays = texts.map((text) => parseDelay(text.trim(), now)).filter((delay) => !Number.isNaN(delay));
  if (delays.length === 0) return undefined;
  const maxDelay = delays.reduce((a, b) => Math.max(a, b), 0);
  return Math.min(Math.round(maxDelay), Number.MAX_SAFE_INTEGER);
}

/** Whether a header value is a date or a Unix time, as opposed to a duration. */
export function isPointInTime(text: string): boolean {
  return Number(text) > MAX_DELAY_SECONDS || TIME_OF_DAY.test(text);
}

/** The server's time in epoch milliseconds, from its `Date` header. Falls back to the local clock. */
export function parseServerTime(dateHeader = ''): number {
  return parseDate(dateHeader) || Date.now();
}

/** Milliseconds since the epoch, or `NaN`. A date with no zone is in UTC, as in HTTP's asctime format. */
function parseDate(text: string): number {
  return TIME_OF_DAY.test(text) ? Date.parse(TIME_ZONE.test(text) ? text : `${text} GMT`) : NaN;
}

function parseDelay(text: string, now: number): number {
  if (DECIMAL.test(text)) {
    const number = Number(text);
    if (number <= MAX_DELAY_SECONDS) return number * 1000;
    const isInMilliseconds = number > MAX_DELAY_SECONDS * 1000;
    return (isInMilliseconds ? number : number * 1000) - now;
  }
  const duration = text && DURATION.exec(text);
  if (!duration) return parseDate(text) - now;
  const [, hours = 0, minutes = 0, seconds = 0, milliseconds = 0] = duration;
  return ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000 + Number(milliseconds);
}
