import type { Jitter, JitterContext } from './jitter.js';

/** Leaves the delay as it is. Callers who fail together will retry together. */
export class NoJitter implements Jitter {
  jitter(delay: number, _context?: JitterContext): number {
    return delay;
  }
}
