import type { AbstractBackoffStrategy } from '../strategies/abstract-backoff-strategy.js';
import { check } from '../validation/check.js';
import { createShapeRule } from '../validation/rules.js';

const SYNCHRONOUS_STRATEGY = createShapeRule('an AbstractBackoffStrategy', 'delayFor');

/** The adapted libraries need a delay synchronously, which `delayFor` provides and `backOff` doesn't. */
export function checkStrategy(strategy: AbstractBackoffStrategy): void {
  check('strategy', strategy, SYNCHRONOUS_STRATEGY);
}
