import type { Jitter, JitterContext } from './jitter.js';
import { type RandomSource, type Uniform, uniform } from './uniform.js';

/** Uniform in delay/2 … delay: spread out, but never a very short wait. */
export class EqualJitter implements Jitter {
  private readonly sample: Uniform;

  /** @param random Default: `Math.random`. */
  constructor(random?: RandomSource) {
    this.sample = uniform(random);
  }

  jitter(delay: number, _context?: JitterContext): number {
    return this.sample(delay / 2, delay);
  }
}
