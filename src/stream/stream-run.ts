import { type Attempt, checkResult } from '../loop/attempt.js';
import type { AttemptContext, Policy, RunSetup } from '../loop/options.js';
import { HEALTHY_IN_FLIGHT } from '../loop/outcome.js';
import { retryLoop } from '../loop/retry-loop.js';
import { Run } from '../loop/run.js';

/** What a `StreamRun` opens, once for each attempt. */
export interface StreamSource {
  /** Settles when the source ends. */
  read(context: AttemptContext): Promise<void>;
  /** The attempt has failed or timed out. */
  abandon(): void;
}

/** A run in which one attempt is one open source, and in which timeouts and `retryIfResult` apply to each item. */
export class StreamRun {
  readonly run: Run;
  /** The attempt whose source is open, if one is. */
  attempt: Attempt | undefined;
  readonly #policy: Policy;
  readonly #source: StreamSource;

  constructor({ policy, signals }: RunSetup, source: StreamSource, { needsOwnSignal = false } = {}) {
    this.#policy = policy;
    this.#source = source;
    // `retryIfResult` applies to each item, not to the completion of the source.
    const unchecked = policy.retryIfResult ? { ...policy, retryIfResult: undefined } : policy;
    this.run = new Run(
      { policy: unchecked, signals },
      {
        needsOwnSignal,
        onAttempt: (attempt) => (this.attempt = attempt),
        onPause: () => {
          this.attempt = undefined;
          source.abandon();
        },
      },
    );
  }

  /** Resolves when a source completes, and rejects when the run gives up. */
  start(): Promise<void> {
    return retryLoop(this.run, (context) => this.#source.read(context));
  }

  /** Rejects with the attempt's failure if `retryIfResult` rejects the item. */
  checkItem(item: unknown): Promise<void> {
    return checkResult(this.#policy, item, this.run.attempts);
  }

  /** Reports a success to the limiter, stops the timeout and clears the last failure. */
  recordItem(): void {
    this.attempt?.report(HEALTHY_IN_FLIGHT);
    this.attempt?.timeout?.stop();
    this.run.lastFailure = undefined;
  }

  awaitNextItem(): void {
    const timeLeft = this.run.clock?.awaitNextItem() ?? Infinity;
    this.attempt?.timeout?.start(timeLeft);
  }
}
