// Kept in the declarations, so that they compile in a project whose `lib` lacks `Symbol.dispose`.
/// <reference lib="esnext.disposable" preserve="true" />
import type { RetryBudget } from '../budget/retry-budget.js';
import {
  createDefaultSetup,
  type LoopOptions,
  type RunSetup,
  type Task,
  withOptions,
} from '../loop/options.js';
import { retryLoop } from '../loop/retry-loop.js';
import { Run } from '../loop/run.js';
import type { BackoffStrategy } from '../strategies/backoff-strategy.js';
import { iterate, type OpenSource } from '../stream/iterate.js';
import { Closer } from '../cancellation/closer.js';
import { check } from '../validation/check.js';
import { FUNCTION, STRATEGY } from '../validation/rules.js';
import { withRetries } from './wrapped-call.js';

/**
 * Options for a runner, or for one of its runs. Later options override earlier ones, except that hooks, `signal`,
 * `retryOn` and `retryIf` accumulate. Durations are in milliseconds.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- an interface keeps its name in messages
export interface RunnerOptions<T = unknown> extends LoopOptions<T, RetryBudget> {}

/** @internal A symbol, not a private field, so that a runner works behind a Proxy. */
export const SETUP = Symbol('setup');

/**
 * Calls a task until it succeeds or the strategy gives up. One runner serves any number of concurrent runs. By default
 * it retries errors that `isRetryable` accepts, honours retry-after delays, has no timeout and no budget, and logs
 * nothing.
 */
export class BackOffRunner implements Disposable {
  /** @internal */
  declare readonly [SETUP]: RunSetup;

  constructor(strategy: BackoffStrategy, options?: RunnerOptions);
  /** @internal */
  constructor(strategy: BackoffStrategy, options: RunnerOptions | undefined, base: RunSetup);
  constructor(
    strategy: BackoffStrategy,
    options?: RunnerOptions,
    base: RunSetup = createDefaultSetup(strategy),
  ) {
    check('strategy', strategy, STRATEGY);
    Object.defineProperty(this, SETUP, { value: withOptions(base, options), configurable: true });
  }

  /** The runner's budget, if it has one. */
  get budget(): RetryBudget | undefined {
    return (this[SETUP].policy.budget as RetryBudget | false) || undefined;
  }

  /** Resolves with the task's value, or rejects with the same value that its last attempt threw. */
  run<T>(task: Task<T>, options?: RunnerOptions<NoInfer<T>>): Promise<T> {
    try {
      check('task', task, FUNCTION);
      return retryLoop(new Run(withOptions(this[SETUP], options)), task);
    } catch (validationError) {
      return Promise.reject(validationError);
    }
  }

  /**
   * Returns `fn` with retries: the same parameters and `this`, with nothing appended. As `fn` gets no signal,
   * a timeout is final unless `allowOverlap` is true. So is any failure once a stream among its arguments has been used.
   */
  wrap<This, Args extends unknown[], Result>(
    fn: (this: This, ...args: Args) => Result,
    options?: RunnerOptions<Awaited<Result>>,
  ): (this: This, ...args: Args) => Promise<Awaited<Result>> {
    check('fn', fn, FUNCTION);
    return withRetries(withOptions(this[SETUP], options), fn);
  }

  /** Returns a runner with further options. It closes when this one does. */
  with(options: RunnerOptions): BackOffRunner {
    const { policy, signals } = this[SETUP];
    const closer = new Closer(policy.closer);
    return new BackOffRunner(policy.strategy, options, { policy: { ...policy, closer }, signals });
  }

  /**
   * Reads a source, and after a failure opens it again with the last item delivered.
   * Unless `resetAfter` is set, an item resets the count of attempts. Both timeouts apply to each item.
   * The item type is inferred from the source; to read fields of `last`, name it, as in `iterate<Row>(…)`.
   */
  iterate<T, Last = unknown extends T ? never : T>(
    open: OpenSource<T, Last>,
    options?: RunnerOptions<NoInfer<T>>,
  ): AsyncGenerator<T, void, undefined>;
  iterate<T>(open: OpenSource<T>, options?: RunnerOptions<T>): AsyncGenerator<T, void, undefined> {
    check('open', open, FUNCTION);
    return iterate(withOptions(this[SETUP], options), open);
  }

  /**
   * For shutdown. Runs that wait for a retry reject immediately with their last error. A queued first attempt is made if
   * the configured limits have capacity. Attempts in flight continue, but are not retried.
   */
  close(): void {
    this[SETUP].policy.closer.close();
  }

  /** Calls `close()`, so that `using` closes the runner at the end of its block. */
  [Symbol.dispose](): void {
    this.close();
  }
}
