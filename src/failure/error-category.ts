import * as known from './clients.js';
import type { ErrorAttributes } from './error-attributes.js';
import { getCause, getGrpcCode, getHeader, type Shape, tryRead } from './error-shape.js';

/** The one classification of a failure, from which both the retry decision and the budget's sample outcome follow. */
export type ErrorCategory =
  /** The work was aborted. */
  | 'cancelled'
  /** The same request will always fail: a 400, a 401, an exhausted billing quota. */
  | 'non-retryable'
  /** A working service rejected the request, but its state may change: a 404, a 409, a duplicate key. */
  | 'client-error'
  /** A working service rejected the request, and a header, a flag or a code states that a retry may succeed. */
  | 'retry-advised'
  /** A 429, or a throttling code with any status. */
  | 'throttled'
  /** A 408, a 504, or a timeout in the client. */
  | 'timeout'
  /** A 500, which may be specific to the request. */
  | 'server-error'
  /** A connection failure, or a transient 5xx such as a 502 or a 503. */
  | 'unavailable'
  /** There is no status, but a code such as `TRY_AGAIN` states that the failure is temporary. */
  | 'transient'
  /** No rule matched. */
  | 'unknown';

export function isTransient(category: ErrorCategory): boolean {
  return (
    category !== 'client-error' &&
    category !== 'cancelled' &&
    category !== 'non-retryable' &&
    category !== 'unknown'
  );
}

/**
 * The outermost error with a status or a retryable flag determines the category. An error with neither is a wrapper,
 * whose tags apply only if its causes have no category.
 */
export function categorizeChain(chain: readonly ErrorAttributes[]): ErrorCategory | undefined {
  return chain.reduceRight<ErrorCategory | undefined>(
    (causeCategory, attributes) =>
      tryRead(attributes, () => categorizeError(attributes, causeCategory)) ?? causeCategory,
    undefined,
  );
}

/** Categorizes one error, given the category of its cause. The first matching rule decides. */
function categorizeError(
  attributes: ErrorAttributes,
  causeCategory: ErrorCategory | undefined,
): ErrorCategory | undefined {
  const { error, retryableFlag } = attributes;
  // axios and gaxios expose the abort reason only on the request's signal.
  if (error.config?.signal?.reason?.name === 'TimeoutError' && !error.response) return 'timeout';
  // Its cause is the failure of an earlier attempt.
  if (error.name === 'TotalTimeoutError') return 'timeout';
  // These hold several independent errors, so their own tags don't apply.
  if (error.name === 'AggregateError' || error.lastError) return undefined;

  const status = attributes.status ?? getGrpcHttpStatus(error) ?? 0;
  if (isAbort(attributes)) return categorizeAbort(error, causeCategory);
  const shouldRetry = getShouldRetryHeader(attributes) ?? (isRetryableForAws(error) || undefined);
  if (shouldRetry === false) return 'non-retryable';
  if (status >= 400) return categorizeByStatus(attributes, status, shouldRetry ?? retryableFlag);

  // There is no status, or one below 400, in which case reading the body failed.
  const ownCategory = categorizeByTags(attributes);
  if (retryableFlag === false && ownCategory !== 'throttled') return 'non-retryable';
  // A client that times out aborts its request, and wraps that abort.
  const category =
    causeCategory === 'cancelled' && (ownCategory === 'timeout' || ownCategory === 'unavailable')
      ? ownCategory
      : (causeCategory ?? ownCategory);
  if (!(shouldRetry ?? retryableFlag) || (category && isTransient(category))) return category;
  if (category) return 'retry-advised';
  // Clients also flag an invalid certificate as retryable, so the flag is ignored if the cause is unknown.
  return getCause(error) && !status ? undefined : 'unavailable';
}

/** The server's explicit instruction to retry or not, from its response headers. */
export function getShouldRetryHeader({ headers }: ErrorAttributes): boolean | undefined {
  if (!headers) return undefined;
  const values = known.SHOULD_RETRY_HEADERS.map((name) => getHeader(headers, name));
  if (values.includes('false') || Number(getHeader(headers, known.GRPC_PUSHBACK_HEADER)) < 0) return false;
  return values.includes('true') || undefined;
}

/** An abort tag with an error status is an application's class, or undici's error for a proxy's response. */
function isAbort(attributes: ErrorAttributes): boolean {
  if (!attributes.hasTag('abort') && !attributes.hasMessage(known.ABORT_MESSAGE)) return false;
  return (
    (attributes.status ?? 0) < 400 ||
    (isStandardAbort(attributes.error) && attributes.error.code !== 'UND_ERR_ABORTED')
  );
}

function isStandardAbort({ name, code }: Shape): boolean {
  return name === 'AbortError' || code === 'ERR_CANCELED';
}

/** An abort that a timeout or a connection failure caused is not a cancellation. */
function categorizeAbort(link: Shape, causeCategory: ErrorCategory = 'unknown'): ErrorCategory {
  if (/time(d )?out/i.test(String(link.message))) return 'timeout';
  if (known.UNAVAILABLE_MESSAGE.test(String(link.message))) return 'unavailable';
  const isCausedByFailure = isStandardAbort(link)
    ? causeCategory === 'timeout' || causeCategory === 'unavailable'
    : isTransient(causeCategory);
  return isCausedByFailure ? causeCategory : 'cancelled';
}

function getGrpcHttpStatus(link: Shape): number | undefined {
  const code = getGrpcCode(link);
  return code && (known.GRPC_TOO_LARGE.test(String(link.details)) ? 413 : known.GRPC_STATUSES[code]);
}

/** True if the service's API model marks the error retryable, or the SDK has just corrected its clock or credentials. */
function isRetryableForAws({ $retryable, $metadata }: Shape): boolean {
  return Boolean($retryable ?? $metadata?.clockSkewCorrected ?? $metadata?.credentialsInvalidated);
}

function categorizeByStatus(
  attributes: ErrorAttributes,
  status: number,
  flag: boolean | undefined,
): ErrorCategory | undefined {
  if (status < 500 && attributes.hasTag('non-retryable')) return 'non-retryable';
  // Tags never make these retryable, as repeating a wrong password can lock an account.
  if (status === 401 || status === 402) return flag ? 'retry-advised' : 'non-retryable';
  if (status === 429) return flag === false ? 'non-retryable' : 'throttled';
  if (isThrottling(attributes, status)) return 'throttled';
  if (flag === false) return 'non-retryable';
  if (status === 408 || status === 504) return 'timeout';
  if (status >= 500) return categorizeServerError(attributes, status, flag);
  if (flag || attributes.hasTag('transient')) return 'retry-advised';
  if (!known.NON_RETRYABLE_STATUSES.includes(status)) return 'client-error';
  return attributes.hasTag('conflict') || attributes.hasMessage(known.STALE_MESSAGE)
    ? 'retry-advised'
    : 'non-retryable';
}

function isThrottling(attributes: ErrorAttributes, status: number): boolean {
  if (attributes.hasTag('throttled')) return true;
  if (!known.THROTTLING_STATUSES.includes(status)) return false;
  return attributes.hasMessage(known.THROTTLING_MESSAGE) || attributes.retryAfter !== undefined;
}

function categorizeServerError(
  attributes: ErrorAttributes,
  status: number,
  flag: true | undefined,
): ErrorCategory | undefined {
  const { error } = attributes;
  // Octokit assigns status 500 to any error that its fetch throws.
  if (error.name === 'HttpError' && !error.response && error.request && error.cause) return undefined;
  if (status === 500)
    return !flag && attributes.hasTag('non-retryable-graphql') ? 'non-retryable' : 'server-error';
  return flag || known.TRANSIENT_STATUSES.includes(status) ? 'unavailable' : 'unknown';
}

function categorizeByTags(attributes: ErrorAttributes): ErrorCategory | undefined {
  const { error } = attributes;
  const message = typeof error.message === 'string' ? error.message : '';
  if (attributes.hasTag('non-retryable')) return 'non-retryable';
  if (attributes.hasTag('throttled')) return 'throttled';
  if (attributes.hasTag('non-retryable-graphql')) return 'non-retryable';
  if (attributes.hasTag('non-retryable-without-status') || known.NON_RETRYABLE_MESSAGE.test(message))
    return 'non-retryable';
  if (attributes.hasTag('timeout') || known.TIMEOUT_MESSAGE.test(message)) return 'timeout';
  if (attributes.hasTag('unavailable') || known.UNAVAILABLE_MESSAGE.test(message)) return 'unavailable';
  if (attributes.hasTag('transient')) return 'transient';
  const cause = getCause(error);
  if (!cause && (attributes.hasTag('no-response') || known.NO_RESPONSE_MESSAGE.test(message)))
    return 'unavailable';
  // A wrapper such as Sequelize's is less specific than its cause.
  return typeof cause !== 'object' && (attributes.hasTag('client-error') || attributes.hasTag('conflict'))
    ? 'client-error'
    : undefined;
}
