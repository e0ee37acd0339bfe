import type { Jitter } from '../jitter/jitter.js';
import { ScatteredJitter } from '../jitter/scattered-jitter.js';
import { Scope } from '../cancellation/scope.js';
import { check, checkOptions, type Rules, withCause } from '../validation/check.js';
import * as rule from '../validation/rules.js';
import { type BackoffContext, type BackoffStrategy, permanentErrors } from './backoff-strategy.js';

/** The options that every curve takes. */
export interface BackoffStrategyOptions {
  /** No delay exceeds this, jitter included. Default: 30,000 ms, or 30 × `initialDelay` where that is more. */
  maxDelay?: number | undefined;
  /** Default: `new ScatteredJitter(0.25)`. */
  jitter?: Jitter | undefined;
}

export const STRATEGY_RULES: Rules<BackoffStrategyOptions> = {
  maxDelay: rule.TIME_LIMIT,
  jitter: rule.JITTER,
};

/** Implements `maxAttempts`, `maxDelay`, jitter and the timer. A subclass overrides only `baseDelay`. */
export abstract class AbstractBackoffStrategy implements BackoffStrategy {
  private readonly maxDelay: number;
  private readonly jitter: Jitter;

  /**
   * @param initialDelay The first delay, in milliseconds.
   * @param maxAttempts The total number of calls, the first included. `Infinity` means no limit.
   * @param options Defaults: a cap of 30 s (or 30 × `initialDelay` where that is more), and ±25% jitter.
   */
  constructor(
    protected readonly initialDelay: number,
    readonly maxAttempts: number,
    options: BackoffStrategyOptions = {},
  ) {
    check('initialDelay', initialDelay, rule.DELAY);
    check('maxAttempts', maxAttempts, rule.POSITIVE_LIMIT);
    checkOptions(options, STRATEGY_RULES);
    this.maxDelay = options.maxDelay ?? getDefaultMaxDelay(initialDelay);
    this.jitter = options.jitter ?? new ScatteredJitter();
    check('maxDelay', this.maxDelay, rule.createMaxDelayRule(initialDelay));
  }

  /** The delay after attempt number `attempt`, before cap and jitter. It may overflow to `Infinity`. */
  protected abstract baseDelay(attempt: number): number;

  /** The whole milliseconds to wait after attempt number `attempt` has failed, or `undefined` to give up. */
  delayFor(attempt: number, previousDelay?: number): number | undefined {
    check('attempt', attempt, rule.POSITIVE_INTEGER);
    if (previousDelay !== undefined) check('previousDelay', previousDelay, rule.DELAY);
    if (attempt >= this.maxAttempts) return undefined;

    const { initialDelay, maxDelay } = this;
    const capped = clamp('baseDelay()', this.baseDelay(attempt), maxDelay);
    const jittered = this.jitter.jitter(capped, { initialDelay, maxDelay, previousDelay });
    return Math.min(Math.round(clamp('jitter()', jittered, maxDelay)), Math.floor(maxDelay));
  }

  // Not `async`, which would keep a suspended frame through each wait.
  backOff(attempt: number, error: unknown, context?: BackoffContext): Promise<void> {
    if (permanentErrors.has(error as object)) return Promise.reject((error as Error).cause);
    const minDelay = context?.minDelay ?? 0;
    let delay: number | undefined;
    try {
      check('minDelay', minDelay, rule.DELAY);
      delay = this.delayFor(attempt, context?.previousDelay);
      if (!context?.sleep && context?.signal !== undefined) check('signal', context.signal, rule.SIGNAL);
    } catch (strategyError) {
      return Promise.reject(withCause(strategyError, error));
    }
    if (delay === undefined) return Promise.reject(error);
    delay = Math.max(delay, Math.ceil(minDelay));
    return context?.sleep ? context.sleep(delay) : wait(delay, attempt, context?.signal);
  }
}

export function getDefaultMaxDelay(delay: number): number {
  return Math.max(30_000, 30 * delay);
}

function clamp(source: string, delay: number, maxDelay: number): number {
  check(source, delay, rule.NUMBER);
  return Math.max(0, Math.min(delay, maxDelay, Number.MAX_SAFE_INTEGER));
}

function wait(delay: number, attempt: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.reject(signal.reason);
  const scope = new Scope(signal ? [signal] : []);
  return scope.sleep(delay, attempt).then(() => scope.release());
}
