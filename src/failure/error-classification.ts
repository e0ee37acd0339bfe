import { type ErrorAttributes, getAttributeChain } from './error-attributes.js';
import { categorizeChain, type ErrorCategory, isTransient } from './error-category.js';
import {
  getAggregatedErrors,
  getHeaders,
  searchCauses,
  tryRead,
  unwrapRejectedResult,
} from './error-shape.js';

/**
 * The category and the retry-after delay of one failure. Each is computed on first use, from the attributes of the
 * error and of its causes: tags and a status make up `ErrorAttributes`, and those determine the `ErrorCategory`.
 */
export class ErrorClassification {
  readonly #hasSignal: boolean;
  #chain: ErrorAttributes[] | undefined;
  #category: ErrorCategory | undefined;

  /** @param hasSignal The caller has a signal that is not aborted, so an abort error is a client's own timeout. */
  constructor(
    readonly error: unknown,
    hasSignal: boolean = false,
  ) {
    this.#hasSignal = hasSignal;
  }

  get category(): ErrorCategory {
    this.#category ??= categorizeChain(this.#getChain()) ?? categorizeAggregate(this.error);
    return this.#category === 'cancelled' && this.#hasSignal ? 'timeout' : this.#category;
  }

  /** The delay that the server requested, in milliseconds. */
  get retryAfter(): number | undefined {
    return this.findInChain((attributes) => attributes.retryAfter);
  }

  /** The response headers of the error, or of its first cause that has any. Reading them doesn't parse the body. */
  get headers(): unknown {
    // `null` ends the search: the cause of a `TotalTimeoutError` belongs to an earlier attempt.
    const headers = searchCauses(this.error, (link) =>
      link.name === 'TotalTimeoutError' ? null : getHeaders(unwrapRejectedResult(link)) || undefined,
    );
    return headers ?? undefined;
  }

  /** The first result of `select` that is not `undefined`, from the error to its innermost cause. */
  findInChain<T>(select: (attributes: ErrorAttributes) => T | undefined): T | undefined {
    let result: T | undefined;
    for (const attributes of this.#getChain()) result ??= tryRead(attributes, select);
    return result;
  }

  /** Frees the parsed response body, which a run would otherwise retain throughout its delay. */
  releaseAttributes(): void {
    this.#chain = undefined;
  }

  #getChain(): ErrorAttributes[] {
    return (this.#chain ??= getAttributeChain(this.error));
  }
}

/** An `AggregateError`, as from connecting to each address of a host, is transient if any of its errors is. */
function categorizeAggregate(error: unknown): ErrorCategory {
  const categories = getAggregatedErrors(error).map(
    (aggregated) => categorizeChain(getAttributeChain(aggregated)) ?? 'unknown',
  );
  return categories.find(isTransient) ?? 'unknown';
}
