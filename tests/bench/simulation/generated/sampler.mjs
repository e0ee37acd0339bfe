import { seeded } from '../random.mjs';

/** A prime, which sets the seeds of neighbouring scenarios far apart. */
const SEED_STEP = 7_919;

/** Creates the random sampler of one scenario. Adding a call to it, or reordering the calls, changes every scenario. */
export function createSampler(number) {
  const random = seeded(number * SEED_STEP);
  return {
    /** A choice that is listed twice is twice as likely. */
    pickOne: (...choices) => choices[Math.floor(random() * choices.length)],
    /** Log-uniform, rounded to two significant digits. */
    pickBetween: (low, high) => Number((low * (high / low) ** random()).toPrecision(2)),
  };
}
