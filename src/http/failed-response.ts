import { MAX_BODY_LENGTH } from '../failure/error-attributes.js';
import { ErrorClassification } from '../failure/error-classification.js';
import { cancelWebBody } from '../failure/response-body.js';
import { Timer } from '../time/timer.js';
import { HttpStatusError } from './http-status-error.js';
import { canReadAhead, copyWithFailedBody, readAhead } from './read-ahead.js';

/** If the call gives up or retries within this many milliseconds, the response is left unmodified. */
const FREE_CONNECTION_DELAY_MS = 20;

/** A response that may fail an attempt. It is retained until the next attempt starts, as the run may return it. */
export class FailedResponse {
  readonly error: HttpStatusError;
  /** Caches its result, so it must not be read before `readBody`, if that is called. */
  readonly classification: ErrorClassification;
  #bufferedBody: Promise<Blob | undefined> | undefined;
  #timer: Timer | undefined;
  #waiting = true;

  constructor(response: Response) {
    this.error = new HttpStatusError(response);
    this.classification = new ErrorClassification(this.error);
  }

  /**
   * Copies a text body to `error.data` for classification, within the limits of `readAhead`. The response stays
   * readable.
   */
  async readBody(): Promise<void> {
    if (!/json|text\/plain/.test(this.error.response.headers.get('content-type') ?? '')) return;
    const body = await (await this.#startReading())?.slice(0, MAX_BODY_LENGTH).text();
    Object.defineProperty(this.error, 'data', { value: body, configurable: true });
  }

  /** Uses a timer, as a strategy with its own timer waits before `onRetry` is called. */
  freeConnectionIfWaiting(): void {
    if (this.#waiting) this.#timer = new Timer(FREE_CONNECTION_DELAY_MS, () => void this.#freeConnection());
  }

  deliver(): Response {
    this.#stopWaiting();
    return this.error.response;
  }

  discard(): void {
    this.#stopWaiting();
    cancelWebBody(this.error);
  }

  #stopWaiting(): void {
    this.#waiting = false;
    this.#timer?.cancel();
  }

  async #freeConnection(): Promise<void> {
    const bufferedBody = this.#startReading();
    if (!bufferedBody || (await bufferedBody) || !this.#waiting) return;
    cancelWebBody(this.error);
    Object.defineProperty(this.error, 'response', { value: copyWithFailedBody(this.error.response) });
  }

  #startReading(): Promise<Blob | undefined> | undefined {
    if (canReadAhead(this.error.response)) this.#bufferedBody ??= readAhead(this.error.response);
    return this.#bufferedBody;
  }
}
