import type { NoRetryMark } from '../failure/give-ups.js';
import { isFlowing, isUsed, getStreamKind } from '../failure/streams.js';
import { type RunSetup, withOptions } from '../loop/options.js';
import { type Failure, isTimeoutKind } from '../loop/outcome.js';
import { type Pause, StopRun } from '../loop/pause.js';
import { retryLoop } from '../loop/retry-loop.js';
import { Run, type RunVariant } from '../loop/run.js';
import { findAborted, removeAbortListener, addAbortListener } from '../cancellation/abort-listeners.js';
import { searchArguments, type SearchResult } from './argument-search.js';

interface SignalOptions {
  /** The argument that is replaced by each attempt's signal. A signal that the caller passes there cancels the run. */
  readonly signalIndex?: number | undefined;
  /** Added to the message of a timeout that is final because the function got no signal. */
  readonly timeoutAdvice?: string;
}

/** Implements `wrap` and `@Retryable`. */
export function withRetries<This, Args extends unknown[], Result>(
  setup: RunSetup,
  fn: (this: This, ...args: Args) => Result,
  { signalIndex, timeoutAdvice }: SignalOptions = {},
): (this: This, ...args: Args) => Promise<Awaited<Result>> {
  if (signalIndex === undefined) {
    const options = setup.policy.allowOverlap ? {} : { isTimeoutFinal: true, timeoutAdvice };
    return function (...args) {
      const call = new WrappedCall(args, options);
      return retryLoop(new Run(setup, call), () => fn.apply(this, args) as Awaited<Result>);
    };
  }
  return async function (...args): Promise<Awaited<Result>> {
    const callSetup = withOptions(setup, {
      signal: (args[signalIndex] ?? undefined) as AbortSignal | undefined,
    });
    return await retryLoop(
      new Run(callSetup, new WrappedCall(args, { needsOwnSignal: true })),
      ({ signal }) => {
        const withSignal = Object.assign([...args] as Args, { [signalIndex]: signal });
        return fn.apply(this, withSignal) as Awaited<Result>;
      },
    );
  };
}

interface WrappedCallOptions extends Pick<RunVariant, 'needsOwnSignal' | 'timeoutAdvice'> {
  /** A call that times out can't be aborted, so it is marked `still-running`. */
  readonly isTimeoutFinal?: boolean;
}

/** The run variant of a wrapped function. Each attempt gets the same arguments, which may contain streams and signals. */
class WrappedCall implements RunVariant {
  readonly needsOwnSignal: boolean;
  readonly timeoutAdvice: string | undefined;
  readonly #args: readonly unknown[];
  readonly #isTimeoutFinal: boolean;
  #found: SearchResult | undefined;

  constructor(
    args: readonly unknown[],
    { isTimeoutFinal = false, needsOwnSignal = false, timeoutAdvice }: WrappedCallOptions,
  ) {
    this.needsOwnSignal = needsOwnSignal;
    this.timeoutAdvice = timeoutAdvice;
    this.#args = args;
    this.#isTimeoutFinal = isTimeoutFinal;
  }

  onPause(pause: Pause): void {
    this.#followSignals(pause);
    this.#followStreamErrors(pause);
  }

  signals(): readonly AbortSignal[] {
    return this.#search().signals;
  }

  /** If a signal aborted the attempt, the run rejects with the client's own error, such as axios's `CanceledError`. */
  #followSignals(pause: Pause): void {
    const { signals } = this.#search();
    const aborted = findAborted(signals);
    if (aborted)
      return void pause.interrupt(new StopRun('aborted', pause.attempt ? pause.error : aborted.reason));
    addAbortListener(signals, pause);
    pause.register({ cancel: () => removeAbortListener(signals, pause) });
  }

  /** An `error` event with no listener, as for a missing file, would crash the process. It ends the run instead. */
  #followStreamErrors(pause: Pause): void {
    for (const stream of this.#search().streams) {
      if (getStreamKind(stream) !== 'node') continue;
      const emitter = stream as NodeJS.EventEmitter;
      const stop = (error: unknown): unknown => pause.interrupt(new StopRun('not-retryable', error));
      emitter.on('error', stop);
      pause.register({ cancel: () => emitter.removeListener('error', stop) });
    }
  }

  cannotWait(): boolean {
    return this.#search().streams.some(isFlowing);
  }

  noRetryMark({ kind }: Failure, found: NoRetryMark | undefined): NoRetryMark | undefined {
    const reason = isTimeoutKind(kind) && this.#isTimeoutFinal ? (found ?? 'still-running') : found;
    if (!this.#search().streams.some(isUsed)) return reason;
    // Both marks apply, as to an upload that timed out. `recreatesBody` lifts one and `allowOverlap` the other, so use
    // `permanent`, which nothing lifts.
    return reason && reason !== 'used-stream' ? 'permanent' : 'used-stream';
  }

  /** Searches lazily, after a failure or before queueing, so that a first-attempt success costs nothing. */
  #search(): SearchResult {
    return (this.#found ??= searchArguments(this.#args));
  }
}
