import type { Jitter, JitterContext } from './jitter.js';
import { type RandomSource, type Uniform, uniform } from './uniform.js';

/** Uniform in 0 … delay: the widest spread, for callers that compete for one resource. */
export class FullJitter implements Jitter {
  private readonly sample: Uniform;

  /** @param random Default: `Math.random`. */
  constructor(random?: RandomSource) {
    this.sample = uniform(random);
  }

  jitter(delay: number, _context?: JitterContext): number {
    return this.sample(0, delay);
  }
}
