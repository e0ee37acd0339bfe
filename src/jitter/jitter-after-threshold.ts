import { check } from '../validation/check.js';
import { DELAY, JITTER } from '../validation/rules.js';
import { FullJitter } from './full-jitter.js';
import type { Jitter, JitterContext } from './jitter.js';

/** Leaves a delay exact up to a threshold, and jitters only the part above it. */
export class JitterAfterThreshold implements Jitter {
  /**
   * @param threshold In milliseconds.
   * @param inner Jitters the part above the threshold. Default: `new FullJitter()`.
   */
  constructor(
    private readonly threshold: number,
    private readonly inner: Jitter = new FullJitter(),
  ) {
    check('threshold', threshold, DELAY);
    check('inner', inner, JITTER);
  }

  jitter(delay: number, context?: JitterContext): number {
    if (delay <= this.threshold) return delay;
    const subtractThreshold = (value: number): number => Math.max(0, value - this.threshold);
    const innerContext = context && {
      initialDelay: subtractThreshold(context.initialDelay),
      maxDelay: subtractThreshold(context.maxDelay),
      previousDelay: context.previousDelay && subtractThreshold(context.previousDelay),
    };
    return this.threshold + this.inner.jitter(subtractThreshold(delay), innerContext);
  }
}
