import { BudgetRefusedError, type BudgetRefusedErrorOptions } from '../failure/errors.js';
import type { ErrorClass } from '../failure/retryability.js';
import type { BackoffStrategy } from '../strategies/backoff-strategy.js';
import { Closer } from '../cancellation/closer.js';
import { isAbortable } from '../cancellation/inert-signal.js';
import { checkOptions, type Rule, type Rules } from '../validation/check.js';
import {
  BOOLEAN,
  FUNCTION,
  NON_NEGATIVE_NUMBER,
  SIGNAL,
  STRATEGY,
  STRING,
  TIME_LIMIT,
  TIMEOUT,
} from '../validation/rules.js';
import type { Limiter } from './limiter.js';
import type { GiveUpEvent, RetryEvent, SuccessEvent } from './hooks.js';

/** The argument that a task receives for each attempt. */
export interface AttemptContext {
  /** Counted from 1. */
  readonly attempt: number;
  /** Aborted when the attempt should stop. With no `signal` option and no timeout, it is never aborted. */
  readonly signal: AbortSignal;
}

/** The work to retry, sync or async. It must be idempotent: it may have taken effect even though it failed. */
export type Task<T> = (context: AttemptContext) => T | PromiseLike<T>;

/** Declared as a method, whose bivariance lets a runner for one type of value name that type. */
type ResultCheck<T> = { check(value: T, attempt: number): boolean | PromiseLike<boolean> }['check'];

export type { ErrorClass };

/** The options of a runner. The loop depends only on the budget's `Limiter` interface. */
export interface LoopOptions<T = unknown, Budget = Limiter> {
  /** Replaces the runner's strategy. Default: the runner's. */
  strategy?: BackoffStrategy | undefined;
  /** Only errors of these classes are retried. Default: errors that `isRetryable` accepts. */
  retryOn?: ErrorClass | readonly ErrorClass[] | undefined;
  /** Only errors that pass this predicate are retried. Default: errors that `isRetryable` accepts. */
  retryIf?: ((error: unknown, attempt: number) => boolean | PromiseLike<boolean>) | undefined;
  /** True makes the value a failure, a `RejectedResultError`. Default: every value is a success. */
  retryIfResult?: ResultCheck<T> | undefined;
  /**
   * Returns a failure's retry-after delay in milliseconds. Up to 20% is added, and `maxDelay` doesn't cap it. Default:
   * `retryAfterOf`.
   */
  retryAfter?: ((error: unknown) => number | undefined) | undefined;
  /** The run gives up if a retry-after delay exceeds this many milliseconds. Default: 60,000. */
  maxRetryAfter?: number | undefined;
  /**
   * After this many milliseconds, fails an attempt with `AttemptTimeoutError` and aborts its signal. Default:
   * `Infinity`.
   */
  attemptTimeout?: number | undefined;
  /** Allows a retry while a call that timed out is still running, as it is under `wrap` and `@Retryable`. Default: false. */
  allowOverlap?: boolean | undefined;
  /** The maximum duration of the run in milliseconds, including delays. Default: `Infinity`. */
  totalTimeout?: number | undefined;
  /** If an attempt lasts this many milliseconds, its failure counts as the run's first. Default: `Infinity`. */
  resetAfter?: number | undefined;
  /** Cancels the run with `signal.reason`. Default: none. */
  signal?: AbortSignal | undefined;
  /** Limits attempts while the dependency is down or overloaded. Default: false. */
  budget?: Budget | false | undefined;
  /** A host, tenant or model: the budget keeps a state of its own for each key. Default: none. */
  budgetKey?: string | undefined;
  /** What each attempt counts towards the budget's `maxWeight`, such as its estimated tokens. Default: 1. */
  weight?: number | undefined;
  /** Lets the process exit during a wait. Default: false. */
  unref?: boolean | undefined;
  /** Passed to the hooks. Default: none. */
  name?: string | undefined;
  /** Called before each wait, and awaited. If it throws, the run rejects with what it threw. */
  onRetry?: ((event: RetryEvent) => unknown) | undefined;
  /** Called once when the run succeeds. Not awaited; its failure goes to `console.error`. */
  onSuccess?: ((event: SuccessEvent) => unknown) | undefined;
  /** Called once when the run rejects. Not awaited; its failure goes to `console.error`. */
  onGiveUp?: ((event: GiveUpEvent) => unknown) | undefined;
}

const ERROR_CLASSES: Rule = {
  accepts: 'an error class, or an array of them',
  // An arrow function has no prototype, and `instanceof` would throw on it.
  test: (value) => [value].flat().every((item) => typeof item === 'function' && item.prototype),
};
const BUDGET: Rule = {
  accepts: 'a RetryBudget, or false',
  test: (value) => value === false || 'tryAcquire' in Object(value),
};

/** The default of an option whose values accumulate across layers of options. Other options are overridden. */
const ACCUMULATED: readonly never[] = [];

/** Each option's rule and default. Checking, merging, config and the type `Policy` all follow from this. */
const OPTIONS = {
  strategy: [STRATEGY, undefined],
  retryOn: [ERROR_CLASSES, ACCUMULATED],
  retryIf: [FUNCTION, ACCUMULATED],
  retryIfResult: [FUNCTION, undefined],
  retryAfter: [FUNCTION, undefined],
  maxRetryAfter: [TIME_LIMIT, 60_000],
  attemptTimeout: [TIMEOUT, Infinity],
  allowOverlap: [BOOLEAN, false],
  totalTimeout: [TIMEOUT, Infinity],
  resetAfter: [TIMEOUT, Infinity],
  signal: [SIGNAL, ACCUMULATED],
  budget: [BUDGET, false as const],
  budgetKey: [STRING, undefined],
  weight: [NON_NEGATIVE_NUMBER, 1],
  unref: [BOOLEAN, false],
  name: [STRING, undefined],
  onRetry: [FUNCTION, ACCUMULATED],
  onSuccess: [FUNCTION, ACCUMULATED],
  onGiveUp: [FUNCTION, ACCUMULATED],
} satisfies Record<keyof LoopOptions, [Rule, unknown]>;

type Merged<Value, Default> = Default extends typeof ACCUMULATED ? readonly Value[] : Value | Default;

/** All the layers of options, merged, with the defaults filled in. */
export type Policy = {
  readonly [Key in Exclude<keyof typeof OPTIONS, 'signal' | 'strategy'>]: Merged<
    NonNullable<LoopOptions[Key]>,
    (typeof OPTIONS)[Key][1]
  >;
} & {
  readonly strategy: BackoffStrategy;
  readonly closer: Closer;
  /** Errors that an integration excludes from retries. Unlike a filter, it leaves the default rule in force. */
  readonly neverRetry: ((error: unknown) => boolean) | undefined;
  /** An integration may substitute an error class that its framework recognises. */
  readonly RefusedError: new (options: BudgetRefusedErrorOptions) => Error;
};

function getColumn(index: 0 | 1): Record<string, unknown> {
  return Object.fromEntries(Object.entries(OPTIONS).map(([key, row]) => [key, row[index]]));
}

export const RUNNER_RULES = getColumn(0) as Rules<LoopOptions>;
const DEFAULTS: Record<string, unknown> = {
  ...getColumn(1),
  closer: undefined,
  neverRetry: undefined,
  RefusedError: BudgetRefusedError,
};

/** The input of a run. The signals are separate, so that calls that add only a signal share one policy. */
export interface RunSetup {
  readonly policy: Policy;
  readonly signals: readonly AbortSignal[];
}

export function createDefaultSetup(strategy: BackoffStrategy): RunSetup {
  return { policy: { ...DEFAULTS, strategy, closer: new Closer() } as Policy, signals: ACCUMULATED };
}

/** Validates `options`, and merges them into a copy of `base`. */
export function withOptions(base: RunSetup, options: LoopOptions<never> | undefined): RunSetup {
  if (options === undefined) return base;
  checkOptions(options, RUNNER_RULES, rejectStrategyOption);
  let policy: Record<string, unknown> | undefined;
  for (const key in options) {
    const value = key === 'signal' ? undefined : options[key as keyof LoopOptions];
    if (value === undefined) continue;
    policy ??= { ...base.policy };
    const earlier = policy[key];
    policy[key] = Array.isArray(earlier) ? append(earlier, value) : value;
  }
  const signals = isAbortable(options.signal) ? append(base.signals, options.signal) : base.signals;
  return { policy: (policy as Policy | undefined) ?? base.policy, signals };
}

export function rejectStrategyOption(key: string): void {
  if (!['maxAttempts', 'initialDelay', 'maxDelay', 'factor', 'jitter', 'delays'].includes(key)) return;
  const example =
    '{ strategy: new ExponentialBackoffStrategy(initialDelay, maxAttempts, { maxDelay, factor, jitter }) }';
  throw new TypeError(`Unknown option "${key}": it belongs to the strategy. Write ${example}`);
}

function append<T>(list: readonly T[], item: T): T[] {
  // A spread allocates capacity for 16 more elements.
  return list.length ? [...list, item] : [item];
}
