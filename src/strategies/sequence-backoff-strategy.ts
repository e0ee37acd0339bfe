import type { Jitter } from '../jitter/jitter.js';
import { ScatteredJitter } from '../jitter/scattered-jitter.js';
import { check, checkOptions } from '../validation/check.js';
import { DELAY, DELAY_LIST, createMaxDelayRule } from '../validation/rules.js';
import {
  AbstractBackoffStrategy,
  type BackoffStrategyOptions,
  getDefaultMaxDelay,
  STRATEGY_RULES,
} from './abstract-backoff-strategy.js';

/**
 * Waits the listed delays in order, and then repeats the last. Defaults: one attempt more than there are delays,
 * ±25% jitter, and a cap of 30 s (or 30 × the longest delay where that is more).
 */
export class SequenceBackoffStrategy extends AbstractBackoffStrategy {
  private readonly delays: readonly number[];

  /**
   * @param delays In milliseconds, in any order. The array is copied.
   * @param maxAttempts The total number of calls, the first included. Default: `delays.length + 1`.
   */
  constructor(delays: readonly number[], maxAttempts?: number, options: BackoffStrategyOptions = {}) {
    check('delays', delays, DELAY_LIST);
    for (const [index, delay] of delays.entries()) check(`delays[${index}]`, delay, DELAY);
    checkOptions(options, STRATEGY_RULES);
    const sorted = delays.toSorted((a, b) => a - b);
    const { maxDelay = getDefaultMaxDelay(sorted.at(-1)!), jitter = new ScatteredJitter() } = options;
    check('maxDelay', maxDelay, createMaxDelayRule(sorted[0]!, 'the shortest delay'));
    super(sorted[0]!, maxAttempts === undefined ? delays.length + 1 : maxAttempts, {
      maxDelay,
      jitter: jitterEachDelay(jitter),
    });
    this.delays = [...delays];
  }

  protected baseDelay(attempt: number): number {
    return this.delays[Math.min(attempt, this.delays.length) - 1]!;
  }
}

/** Presents each delay to `inner` as a first delay. Given a `previousDelay`, `DecorrelatedJitter` would ignore the list. */
function jitterEachDelay(inner: Jitter): Jitter {
  return {
    jitter: (delay, context) => inner.jitter(delay, { initialDelay: delay, maxDelay: context!.maxDelay }),
  };
}
