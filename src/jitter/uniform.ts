import { check } from '../validation/check.js';
import { FUNCTION } from '../validation/rules.js';

/** Returns a number from 0 up to, but not including, 1. The default is `Math.random`, looked up at each call. */
export type RandomSource = () => number;

/** Samples a number from `min` to `max`. */
export type Uniform = (min: number, max: number) => number;

export function uniform(random: RandomSource = () => Math.random()): Uniform {
  check('random', random, FUNCTION);
  return (min, max) => min + (max - min) * random();
}
