import { searchCauses } from './error-shape.js';
import { ErrorClassification } from './error-classification.js';
import { findNonRetryableReason } from './retryability.js';
import { hadOneShotBody, sentRepeatableRequest } from './sent-request.js';
import { isTransient } from './error-category.js';

/**
 * Applies the default rule: false for a cancellation, a non-retryable error such as a 400, or a request whose body was
 * a stream. An unknown error is retryable.
 */
export function isRetryable(error: unknown): boolean {
  return findNonRetryableReason(new ErrorClassification(error)) === undefined;
}

/**
 * Whether the error is a network failure, a timeout, throttling, or an overloaded or failing server. Accepts a
 * response, or an error of a common HTTP client or SDK. It doesn't imply that a retry is safe.
 */
export function isTransientError(error: unknown): boolean {
  return isTransient(new ErrorClassification(error).category);
}

/**
 * Whether the error is transient, its request is idempotent or has an `Idempotency-Key`, and the request body can be
 * sent again. False for an error that doesn't expose its request, as those of axios, ky, got and Octokit do.
 */
export function isSafeToRetry(error: unknown): boolean {
  return (
    isTransientError(error) && searchCauses(error, sentRepeatableRequest) === true && !hadOneShotBody(error)
  );
}

/**
 * The retry-after delay in milliseconds, from a header, the response body or a field of the error. Accepts an error or
 * a response. This is the default of the `retryAfter` option.
 */
export function retryAfterOf(error: unknown): number | undefined {
  return new ErrorClassification(error).retryAfter;
}
