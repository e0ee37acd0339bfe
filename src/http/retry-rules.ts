import { NON_RETRYABLE_STATUSES, TRANSIENT_STATUSES } from '../failure/clients.js';
import { searchCauses } from '../failure/error-shape.js';
import { ErrorClassification } from '../failure/error-classification.js';
import { getShouldRetryHeader } from '../failure/error-category.js';
import { findNonRetryableReason, type RetryCriteria } from '../failure/retryability.js';
import type { FrozenRequest } from './frozen-request.js';
import type { FailedResponse } from './failed-response.js';

/** Error codes that prove that the request was not sent. */
const UNSENT_CODES: readonly unknown[] = [
  'ECONNREFUSED',
  'ENOTFOUND',
  'EAI_AGAIN',
  'UND_ERR_CONNECT_TIMEOUT',
];

/** The fetch retries only transient failures, and `RequestBody` decides whether the body can be sent again. */
const FETCH_CRITERIA: RetryCriteria = { requireTransient: true, recreatesBody: true };

/** Which responses fail the attempts of one call, and after which failures its request is sent again. */
export class RetryRules {
  readonly #request: FrozenRequest;
  /** The `statuses` option, which replaces the error category of a response. */
  readonly #statuses: readonly number[] | undefined;
  /** The server may still be processing an earlier attempt. */
  #mayBeInProgress = false;

  constructor(request: FrozenRequest, statuses: readonly number[] | undefined) {
    this.#request = request;
    this.#statuses = statuses;
  }

  /** A transient status fails the attempt even if it won't be retried, so that the budget records it. */
  async isFailure(failed: FailedResponse): Promise<boolean> {
    const { status } = failed.error;
    // Only the body distinguishes throttling with such a status from an invalid request.
    if (NON_RETRYABLE_STATUSES.includes(status) && this.#request.idempotent && !this.#statuses)
      await failed.readBody();
    return TRANSIENT_STATUSES.includes(status) || this.#isRetryableResponse(failed);
  }

  /** False for a response that is certainly a success, which needs no classification. */
  mayBeFailure({ status }: Response): boolean {
    return status >= 400 || (this.#statuses?.includes(status) ?? false);
  }

  async allowRetryAfterError(error: unknown, hasSignal: boolean): Promise<boolean> {
    const wasNeverSent = searchCauses(error, ({ code }) => UNSENT_CODES.includes(code) || undefined);
    if (!wasNeverSent) this.#mayBeInProgress = true;
    // An error doesn't reveal an earlier redirect, so even a refused connection doesn't make a POST safe to resend.
    return (
      this.#request.idempotent &&
      !findNonRetryableReason(new ErrorClassification(error, hasSignal), FETCH_CRITERIA) &&
      this.#request.body.canResend()
    );
  }

  async allowRetryAfterResponse(failed: FailedResponse): Promise<boolean> {
    const { response } = failed.error;
    // A gateway sends a 5xx when it times out, while the service may continue.
    if (response.status >= 500) this.#mayBeInProgress = true;
    // Only the body distinguishes an exhausted billing quota from a rate limit, and it may specify the delay.
    if (response.status === 429) await failed.readBody();
    const { classification } = failed;
    const shouldRetry = classification.findInChain(getShouldRetryHeader);
    // An exhausted billing quota, or a should-retry header of false, overrides the `statuses` option.
    const isRuledOut =
      response.status === 429 ? classification.category === 'non-retryable' : shouldRetry === false;
    if (isRuledOut || !this.#isRetryableResponse(failed)) return false;

    const hasRetryAfter = response.status === 429 && classification.retryAfter !== undefined;
    // After a redirect, the original request has been processed, and the retry hint applies to the redirected one.
    const isRetryRequested = response.redirected === false && (shouldRetry ?? hasRetryAfter);
    return (this.#request.idempotent || isRetryRequested) && this.#request.body.canResend();
  }

  #isRetryableResponse({ error, classification }: FailedResponse): boolean {
    const { status } = error;
    if (status === 409 && this.#request.keyed && this.#mayBeInProgress) return true;
    return this.#statuses
      ? this.#statuses.includes(status)
      : !findNonRetryableReason(classification, FETCH_CRITERIA);
  }
}
