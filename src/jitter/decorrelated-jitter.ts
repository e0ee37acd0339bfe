import type { Jitter, JitterContext } from './jitter.js';
import { type RandomSource, type Uniform, uniform } from './uniform.js';

/**
 * Uniform in initialDelay … min(maxDelay, 3 × previousDelay). This replaces the curve of its strategy.
 * Without a previous delay, `delay` stands in for it. From "Exponential Backoff And Jitter", AWS Architecture Blog.
 */
export class DecorrelatedJitter implements Jitter {
  private readonly sample: Uniform;

  /** @param random Default: `Math.random`. */
  constructor(random?: RandomSource) {
    this.sample = uniform(random);
  }

  jitter(delay: number, context?: JitterContext): number {
    const min = context?.initialDelay ?? delay;
    // A previous delay of 0 counts as none: three times 0 would never grow.
    const max = Math.min(context?.maxDelay ?? Infinity, 3 * (context?.previousDelay || delay));
    return this.sample(min, Math.max(min, max));
  }
}
