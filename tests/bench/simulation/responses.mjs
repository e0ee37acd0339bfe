// The responses of a simulated service: values and errors.

export const OK = 'ok';
export const PENDING = 'pending';

const OVER_LIMIT = Symbol('over the limit');

/** An error with no attribute that distinguishes overload from any other failure. */
export const createError = () => new Error('Failed');

/** A rejection that a real service would mark as throttling. Only `isOverLimit` can distinguish it from other errors. */
export const createOverLimitError = () => Object.assign(createError(), { [OVER_LIMIT]: true });

export const createRetryAfterError = (seconds) =>
  Object.assign(createOverLimitError(), { status: 429, headers: { 'retry-after': String(seconds) } });

export const createNotFoundError = () => Object.assign(createError(), { status: 404 });

export const isOverLimit = (error) => OVER_LIMIT in error || error.status === 429;

/** Returns the error's retry-after delay in ms, or 0. */
export function getRetryAfterMs(error) {
  const headers = error?.headers ?? {};
  return Number(headers['retry-after-ms'] ?? 1000 * (headers['retry-after'] ?? 0));
}

/** A 404 counts as a success: its caller is served, and no client retries it. */
export const isFailure = (error) => error.status !== 404;

export const isPending = (value) => value === PENDING;
