import { copyGiveUpToResponse } from '../failure/give-ups.js';
import { cancelWebBody } from '../failure/response-body.js';
import { AttemptInterrupted } from '../runner/internal.js';
import type { FrozenRequest } from './frozen-request.js';
import { FailedResponse } from './failed-response.js';
import type { RetryRules } from './retry-rules.js';

export type Send = (input: string | Request, init: RequestInit) => Promise<Response>;

/** Keeps an attempt's signal reachable, and so linked to the caller's, while the caller retains only the body. */
const signalsByBody = new WeakMap<object, AbortSignal>();

/** The attempts of one fetch call, and the one response that it holds at a time. */
export class Exchange {
  readonly #send: Send;
  readonly #request: FrozenRequest;
  readonly #rules: RetryRules;
  #failed: FailedResponse | undefined;

  constructor(send: Send, request: FrozenRequest, rules: RetryRules) {
    this.#send = send;
    this.#request = request;
    this.#rules = rules;
  }

  async attempt(signal: AbortSignal | undefined): Promise<Response> {
    this.#discard();
    const init = { ...this.#request.init, signal: signal ?? null };
    const body = this.#request.body.next(signal);
    if (body) init.body = body instanceof Promise ? await body : body;
    if (body && init.body instanceof ReadableStream) init.duplex = 'half';

    // Browsers throw if `fetch` is called with another object as `this`.
    const send = this.#send;
    const response = await send(this.#request.input, init);
    if (signal && response.body) signalsByBody.set(response.body, signal);
    const failed = this.#rules.mayBeFailure(response) ? new FailedResponse(response) : undefined;
    const isFailure = failed && (await this.#rules.isFailure(failed));
    if (signal?.aborted) {
      cancelWebBody({ response });
      throw signal.reason;
    }
    if (!isFailure) return response;
    this.#failed = failed;
    throw new AttemptInterrupted('error', failed.error, failed.classification);
  }

  async mayRetry(error: unknown, hasSignal: boolean): Promise<boolean> {
    const failed = this.#findFailedResponse(error);
    if (!failed) return this.#rules.allowRetryAfterError(error, hasSignal);
    const allowed = await this.#rules.allowRetryAfterResponse(failed);
    if (allowed) failed.freeConnectionIfWaiting();
    return allowed;
  }

  /** Where the run gave up on a status, the caller gets that response, as from `fetch`. */
  giveUp(error: unknown): Response {
    const failed = this.#findFailedResponse(error);
    if (failed) {
      copyGiveUpToResponse(failed.error, failed.error.response);
      return failed.deliver();
    }
    this.#discard();
    throw error;
  }

  #findFailedResponse(error: unknown): FailedResponse | undefined {
    return this.#failed?.error === error ? this.#failed : undefined;
  }

  #discard(): void {
    this.#failed?.discard();
    this.#failed = undefined;
  }
}
