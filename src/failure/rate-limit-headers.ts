// Parses the rate limits that a server reports in its response headers.
import { memoize } from '../util/memoize.js';
import { getField, getHeaderKeys, getHeaderValue, tryRead } from './error-shape.js';
import { isPointInTime, parseMaxDelay, parseServerTime } from './parse-retry-after.js';
import { parseRateLimitField } from './rate-limit-field.js';

/** The state of one rate limit at the time of a response. */
export interface Quota {
  /** Stable across the responses of one server: "requests", "input-tokens", a named throttler or an IETF policy. */
  readonly name: string;
  readonly unit: 'requests' | 'tokens';
  readonly limit: number | undefined;
  readonly remaining: number;
  /** Milliseconds from the response to the reset. A reset time is measured from the server's `Date` header. */
  readonly resetDelay: number;
  /** The reset was reported as a point in time, not as a duration. */
  readonly hasResetTime: boolean;
  /** The quota refills continuously, and is full at the reset. Otherwise the reset is the end of a window. */
  readonly isTokenBucket: boolean;
}

/** A rate limit as reported, which may be incomplete. A malformed count is `NaN`, and any other unit `undefined`. */
export interface RateLimit extends Omit<Quota, 'unit' | 'remaining'> {
  readonly unit: Quota['unit'] | undefined;
  readonly remaining: number | undefined;
}

export interface RateLimitReport {
  readonly rateLimits: readonly RateLimit[];
  readonly isFromCache: boolean;
}

/** The unparsed values of one rate limit. */
interface RawRateLimit {
  limit?: string | undefined;
  remaining?: string | undefined;
  reset?: string | undefined;
  /** Discord sends this duration beside a reset time, and it is the more precise. */
  'reset-after'?: string | undefined;
  /** Set for an IETF policy. Otherwise the name determines the unit. */
  unit?: string | undefined;
}

const MAX_HEADERS = 500;
const MAX_HEADER_LENGTH = 4_096;
const MAX_RATE_LIMITS = 32;

/** Skips most headers with one test, as this parser may run on every response. */
const RELEVANT_HEADER = /rate-?limit|^retry-after-|cache|^(age|date)$/i;
/** Each captures the `field` of `RawRateLimit` that the header holds, and the `name` of its rate limit, if it has one. */
const RATE_LIMIT_HEADERS = [
  /^(?<prefix>(x-)?rate-?limit)-(?<field>limit|remaining|reset-after|reset)(-(?<name>.+))?$/,
  /^anthropic-ratelimit-(?<name>.+)-(?<field>limit|remaining|reset)$/,
];
/** A named `@nestjs/throttler` that blocks a request sends only this header, in seconds. */
const NAMED_RETRY_AFTER_HEADER = /^retry-after-(?!ms$|milli)(.+)$/;
/** The names of OpenAI and Anthropic, or none. Any other needs a `remaining` header, as it may be a unit: `-reset-ms`. */
const KNOWN_NAME = /^((x-)?rate-?limit|requests|((project|input|output)-)?tokens|unified.*)$/;
const TOKEN_BUCKET_NAME = /^(requests|((project|input|output)-)?tokens)$/;

const CACHE_STATUS_HEADER = /^((x-|cf-)?cache-status|x-(vercel-)?cache)$/;
/** Not RFC 9211's `fwd=stale`, which means that the request reached the origin. */
const CACHE_HIT = /(?<![a-z])hit\b|^(stale|updating)$/i;

/** The complete and valid quotas in `headers`, or none if the response is from a cache. Never throws. */
export function parseQuotas(headers: unknown): Quota[] {
  const report = tryRead(headers, parseRateLimits);
  return report && !report.isFromCache ? report.rateLimits.filter(isQuota) : [];
}

/** The headers of a result that is a response, or that has one as `response`. Never throws. */
export function findResultHeaders(result: unknown): unknown {
  return getField(result, 'headers') ?? getField(getField(result, 'response'), 'headers');
}

/** Every rate limit in `headers` that has a valid reset. Makes one pass over the header names. */
export function parseRateLimits(headers: unknown): RateLimitReport {
  const rawLimits = new Map<string, RawRateLimit>();
  const singleHeaders = new Map<string, string>();
  let isFromCache = false;

  function addValues(name: string, values: RawRateLimit): void {
    const raw = rawLimits.get(name);
    if (raw) Object.assign(raw, values);
    else if (rawLimits.size < MAX_RATE_LIMITS) rawLimits.set(name, values);
  }

  for (const key of getHeaderKeys(headers).take(MAX_HEADERS)) {
    if (!RELEVANT_HEADER.test(key)) continue;
    const value = getHeaderValue(headers, key)?.trim();
    if (!value || value.length + key.length > MAX_HEADER_LENGTH) continue;
    const headerName = key.toLowerCase();
    const rateLimitValues = parseRateLimitHeader(headerName, value);
    if (rateLimitValues) addValues(...rateLimitValues);
    else if (CACHE_STATUS_HEADER.test(headerName)) isFromCache ||= CACHE_HIT.test(value);
    else singleHeaders.set(headerName, value);
  }
  const policies = parseRateLimitField(singleHeaders.get('ratelimit'), singleHeaders.get('ratelimit-policy'));
  for (const { name, ...values } of policies) addValues(name, values);

  const now = parseServerTime(singleHeaders.get('date'));
  return {
    rateLimits: [...rawLimits].flatMap(([name, raw]) => toRateLimit(name, raw, now) ?? []),
    isFromCache: isFromCache || parseCount(singleHeaders.get('age') ?? '') > 0,
  };
}

/** Cached, as a server sends the same names with every response. */
const parseHeaderName = /* @__PURE__ */ memoize((headerName) => {
  const groups = RATE_LIMIT_HEADERS.map((pattern) => pattern.exec(headerName)?.groups).find(Boolean);
  return groups && { name: groups.name ?? groups.prefix!, field: groups.field as keyof RawRateLimit };
});

function parseRateLimitHeader(headerName: string, value: string): [string, RawRateLimit] | undefined {
  const parsed = parseHeaderName(headerName);
  if (parsed) return [parsed.name, { [parsed.field]: value }];
  const throttlerName = NAMED_RETRY_AFTER_HEADER.exec(headerName)?.[1];
  return throttlerName ? [throttlerName, { remaining: '0', 'reset-after': value }] : undefined;
}

function toRateLimit(name: string, raw: RawRateLimit, now: number): RateLimit | undefined {
  const reset = raw['reset-after'] ?? raw.reset ?? '';
  const resetDelay = parseMaxDelay([reset], now);
  if (resetDelay === undefined || (raw.remaining === undefined && !KNOWN_NAME.test(name))) return undefined;
  const limit = parseCount(raw.limit ?? '');
  const unit = raw.unit ?? (/\btokens\b/.test(name) ? 'tokens' : 'requests');
  const isSupportedUnit = unit === 'requests' || (unit === 'tokens' && !raw.unit);
  return {
    name,
    unit: isSupportedUnit ? unit : undefined,
    limit: limit >= 0 ? limit : undefined,
    remaining: raw.remaining === undefined ? undefined : parseCount(raw.remaining),
    resetDelay,
    hasResetTime: isPointInTime(reset),
    // OpenAI's reset is a duration and Anthropic's a date. A throttler of the same name sends a plain number.
    isTokenBucket: TOKEN_BUCKET_NAME.test(name) && Number.isNaN(Number(reset)),
  };
}

/** Reads the first item of a list, as early IETF drafts append policies: "100, 100;w=60". `NaN` if malformed. */
function parseCount(text: string): number {
  return Number(/^-?\d{1,20}(\.\d+)?(?=$|[,;])/.exec(text)?.[0]);
}

function isQuota(rateLimit: RateLimit): rateLimit is Quota {
  return rateLimit.unit !== undefined && (rateLimit.remaining ?? NaN) >= 0;
}
