import { PermanentError } from '../failure/errors.js';
import { currentSequence, findNoRetryMarkSince, recordGiveUp } from '../failure/give-ups.js';
import { ErrorClassification } from '../failure/error-classification.js';
import { findNonRetryableReason } from '../failure/retryability.js';
import { isAbortable } from '../cancellation/inert-signal.js';
import { withLazySignal } from '../cancellation/lazy-signal.js';
import { LinkedSignal } from '../cancellation/linked-signal.js';
import { Timer } from '../time/timer.js';
import { check, checkOptions } from '../validation/check.js';
import { DELAY, FUNCTION, SIGNAL } from '../validation/rules.js';

/** When a hedge starts its second copy. */
export interface HedgeOptions {
  /** The milliseconds for which the first copy runs alone. About the 95th percentile of the call's time is right. */
  after: number;
}

/** The argument that each copy of a hedged task receives. */
export interface HedgeContext {
  /** 1 for the first copy, and 2 for the second. */
  readonly attempt: number;
  /** Aborted when the other copy has won, or the caller has aborted. */
  readonly signal: AbortSignal;
}

/** Each call earns one credit, and a second copy costs this many. */
const CALLS_PER_COPY = 10;
/** The maximum number of second copies for which credits accumulate. */
const BURST = 10;

/**
 * Starts a second copy of a read if the first is slow, or fails with a retryable error. The task must be safe to run
 * concurrently. Copies for slowness are limited to 10% of the calls, plus a burst of 10, so share one hedge per
 * service.
 */
export class Hedge {
  // Not `#` fields, which could not be read through a Proxy around the hedge.
  private readonly after: number;
  private credits = BURST * CALLS_PER_COPY;
  private inFlightCount = 0;

  constructor(options: HedgeOptions) {
    checkOptions(options, { after: DELAY });
    check('after', options.after, DELAY);
    this.after = options.after;
  }

  /**
   * Resolves with the first success. If every copy fails, it rejects with a non-retryable error, or else the one with
   * the longer retry-after delay, or else the last. For a `PermanentError` it rejects with the `cause`.
   */
  async run<T>(
    task: (context: HedgeContext) => T | PromiseLike<T>,
    options: { signal?: AbortSignal | undefined } = {},
  ): Promise<T> {
    check('task', task, FUNCTION);
    checkOptions(options, { signal: SIGNAL });
    const signal = isAbortable(options.signal) ? options.signal : undefined;
    signal?.throwIfAborted();
    // The cap grows with the calls in flight, so that a batch earns all its credits before any call needs a copy.
    this.credits = Math.min(this.credits + 1, BURST * CALLS_PER_COPY + ++this.inFlightCount);

    const beganAtSequence = currentSequence();
    const copies: LinkedSignal[] = [];
    let timer: Timer | undefined;
    try {
      return await new Promise<T>((resolve, reject) => {
        let failures = 0;
        let worstFailure: { error: unknown; delay: number } | undefined;
        let hasWinner = false;
        async function startCopy(): Promise<void> {
          const copy = new LinkedSignal(signal ? [signal] : []);
          try {
            const value = await task(
              withLazySignal({ attempt: copies.push(copy), signal: () => copy.signal }),
            );
            if (hasWinner) return;
            hasWinner = true;
            // The caller's abort must still reach the value that this copy returned.
            copy.retainWeakly(value);
            for (const other of copies) if (other !== copy) other.abort();
            resolve(value);
          } catch (error) {
            copy.retainWeakly();
            failures++;
            const delay = getRetryDelay(error, signal, beganAtSequence);
            // A runner around the hedge sees only one failure, and must not retry sooner than either allows.
            if (!worstFailure || delay >= worstFailure.delay) worstFailure = { error, delay };
            if (copies.length === 1 && delay < Infinity) void startCopy();
            else if (failures === copies.length) reject(worstFailure.error);
          }
        }
        timer = new Timer(this.after, () => {
          if (copies.length === 1 && !signal?.aborted && this.spendCredits()) void startCopy();
        });
        void startCopy();
      });
    } catch (error) {
      if (!(error instanceof PermanentError)) throw error;
      // As for a run, the record keeps an outer run from retrying the cause.
      const history = { family: this, beganAtSequence, failingSince: 0, errorIsReused: false };
      recordGiveUp(
        error.cause,
        { name: undefined, attempts: copies.length, reason: 'not-retryable', ...history },
        'permanent',
      );
      throw error.cause;
    } finally {
      timer?.cancel();
      this.inFlightCount--;
    }
  }

  private spendCredits(): boolean {
    if (this.credits < CALLS_PER_COPY) return false;
    this.credits -= CALLS_PER_COPY;
    return true;
  }
}

/** The failure's retry-after delay in milliseconds, or `Infinity` if it is not retryable. */
function getRetryDelay(error: unknown, signal: AbortSignal | undefined, beganAtSequence: number): number {
  if (signal?.aborted) return Infinity;
  const mark = error instanceof PermanentError ? 'permanent' : findNoRetryMarkSince(error, beganAtSequence);
  const classification = new ErrorClassification(error, signal !== undefined);
  // A hedged task is safe to run concurrently.
  if (findNonRetryableReason(classification, { allowOverlap: true }, mark)) return Infinity;
  return classification.retryAfter ?? 0;
}
