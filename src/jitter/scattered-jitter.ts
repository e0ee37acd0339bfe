import { check } from '../validation/check.js';
import { FRACTION } from '../validation/rules.js';
import type { Jitter, JitterContext } from './jitter.js';
import { type RandomSource, type Uniform, uniform } from './uniform.js';

/** Uniform in delay × (1 − range) … min(maxDelay, delay × (1 + range)). The default jitter of every strategy. */
export class ScatteredJitter implements Jitter {
  private readonly sample: Uniform;

  /**
   * @param range From 0 to 1. Default: 0.25.
   * @param random Default: `Math.random`.
   */
  constructor(
    private readonly range: number = 0.25,
    random?: RandomSource,
  ) {
    check('range', range, FRACTION);
    this.sample = uniform(random);
  }

  jitter(delay: number, context?: JitterContext): number {
    const max = Math.min(context?.maxDelay ?? Infinity, delay * (1 + this.range));
    return this.sample(delay * (1 - this.range), max);
  }
}

/** A number given as the `jitter` option is the `range` of a `ScatteredJitter`. */
export function toJitter(jitter: number | Jitter | undefined): Jitter | undefined {
  return typeof jitter === 'number' ? new ScatteredJitter(jitter) : jitter;
}
