import * as known from './clients.js';
import { getHeader, type Shape } from './error-shape.js';
import { parseMaxDelay, parseServerTime } from './parse-retry-after.js';
import { parseRateLimits, type RateLimit } from './rate-limit-headers.js';

const SECONDARY_LIMIT_DELAY_MS = 60_000;

/** The part of `ErrorAttributes` that can specify a delay. */
interface DelayAttributes {
  readonly status: number | undefined;
  readonly headers: unknown;
  readonly records: readonly Shape[];
  hasTag(tag: known.ErrorTag): boolean;
  hasMessage(pattern: RegExp): boolean;
}

/** The retry-after delay of one error, excluding its causes, in milliseconds. */
export function findRetryAfter(attributes: DelayAttributes): number | undefined {
  let result: number | undefined;
  for (const delay of readDelays(attributes)) {
    if (delay) return delay;
    // A later source overrides 0, to which some servers round a short delay.
    result ??= delay;
  }
  return result;
}

/** Yields the delay of each source in order of precedence, in milliseconds. */
function* readDelays(attributes: DelayAttributes): Generator<number | undefined> {
  const { headers, records, status } = attributes;
  const parseValues = (values: (string | undefined)[]): number | undefined =>
    values.some(Boolean) ? parseMaxDelay(values, parseServerTime(getHeader(headers, 'date'))) : undefined;

  yield parseValues(
    known.MILLISECOND_HEADERS.map((name) => getHeader(headers, name)?.replace(/[\d.]+/g, '$&ms')),
  );
  yield parseValues([getHeader(headers, 'retry-after')]);
  yield parseValues(records.map(getDelayField));
  // Servers report their rate limits on every response, so those apply only to a failure that may be throttling.
  if (!known.THROTTLING_STATUSES.includes(status) && !attributes.hasTag('transient')) return;
  yield getRateLimitDelay(headers, status);
  if (attributes.hasMessage(known.SECONDARY_LIMIT_MESSAGE)) yield SECONDARY_LIMIT_DELAY_MS;
}

/** A duration string such as "30s". A field whose name has no unit is read only for clients that document the unit. */
function getDelayField(record: Shape): string | undefined {
  const { retryDelay, retryAfter, parameters, code } = record;
  // Google's `RetryInfo`, as JSON and as decoded from gRPC.
  if (typeof retryDelay === 'string') return retryDelay.endsWith('s') ? retryDelay : undefined;
  const { seconds, nanos = 0 } = (retryDelay ?? {}) as Shape;
  if (seconds !== undefined) return `${Number(seconds) + Number(nanos) / 1e9}s`;
  // Slack, Discord's API and Telegram count seconds, and discord.js milliseconds.
  const ofSlack = code === 'slack_webapi_rate_limited_error' && retryAfter;
  const ofChat = 'global' in record ? record.retry_after : parameters?.retry_after;
  const inSeconds = ofSlack || ofChat || record.retryAfterSeconds || record.retry_after_seconds;
  const inMilliseconds =
    'timeToReset' in record
      ? retryAfter
      : (record.retryAfterMs ?? record.retryAfterInMs ?? record.retry_after_ms);
  if (inSeconds) return `${Number(inSeconds)}s`;
  return inMilliseconds ? `${Number(inMilliseconds)}ms` : undefined;
}

/** The milliseconds until every exhausted rate limit has capacity. After a 429, one with no count is exhausted. */
function getRateLimitDelay(headers: unknown, status: number | undefined): number | undefined {
  const delays = parseRateLimits(headers)
    .rateLimits.filter(({ remaining }) => (remaining === undefined ? status === 429 : remaining < 1))
    .map(getCapacityDelay);
  return delays.length ? Math.max(...delays) : undefined;
}

/**
 * A bucket of requests refills linearly, and one request suffices. The token count of a request is unknown, so for a
 * bucket of tokens only the full reset guarantees capacity.
 */
function getCapacityDelay({ isTokenBucket, unit, limit = 0, remaining, resetDelay }: RateLimit): number {
  if (!isTokenBucket || unit !== 'requests' || limit < 1 || remaining === undefined) return resetDelay;
  return Math.ceil((resetDelay * (1 - remaining)) / (limit - remaining));
}
