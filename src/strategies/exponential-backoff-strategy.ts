import { checkOptions, type Rules } from '../validation/check.js';
import { FACTOR } from '../validation/rules.js';
import {
  AbstractBackoffStrategy,
  type BackoffStrategyOptions,
  STRATEGY_RULES,
} from './abstract-backoff-strategy.js';

/** The options of every curve, and the growth factor. */
export interface ExponentialBackoffOptions extends BackoffStrategyOptions {
  /** Each delay is this many times the one before. At least 1. Default: 2. */
  factor?: number | undefined;
}

const RULES: Rules<ExponentialBackoffOptions> = { factor: FACTOR, ...STRATEGY_RULES };

/**
 * Waits initialDelay × factor^(attempt − 1). Defaults: a factor of 2, ±25% jitter, and a cap of 30 s
 * (or 30 × `initialDelay` where that is more).
 */
export class ExponentialBackoffStrategy extends AbstractBackoffStrategy {
  private readonly factor: number;

  /**
   * @param initialDelay The first delay, in milliseconds.
   * @param maxAttempts The total number of calls, the first included. `Infinity` means no limit.
   */
  constructor(initialDelay: number, maxAttempts: number, options: ExponentialBackoffOptions = {}) {
    checkOptions(options, RULES);
    super(initialDelay, maxAttempts, { maxDelay: options.maxDelay, jitter: options.jitter });
    this.factor = options.factor ?? 2;
  }

  protected baseDelay(attempt: number): number {
    // The power overflows, and 0 × Infinity is NaN.
    return this.initialDelay && this.initialDelay * this.factor ** (attempt - 1);
  }
}
