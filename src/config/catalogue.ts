import { DecorrelatedJitter } from '../jitter/decorrelated-jitter.js';
import { EqualJitter } from '../jitter/equal-jitter.js';
import { FullJitter } from '../jitter/full-jitter.js';
import type { Jitter } from '../jitter/jitter.js';
import { NoJitter } from '../jitter/no-jitter.js';
import { ScatteredJitter } from '../jitter/scattered-jitter.js';
import type { BackoffStrategy } from '../strategies/backoff-strategy.js';
import { ConstantBackoffStrategy } from '../strategies/constant-backoff-strategy.js';
import { ExponentialBackoffStrategy } from '../strategies/exponential-backoff-strategy.js';
import { FibonacciBackoffStrategy } from '../strategies/fibonacci-backoff-strategy.js';
import { ImmediatelyFailingBackoffStrategy } from '../strategies/immediately-failing-backoff-strategy.js';
import { LinearBackoffStrategy } from '../strategies/linear-backoff-strategy.js';
import { NoWaitingBackoffStrategy } from '../strategies/no-waiting-backoff-strategy.js';
import { SequenceBackoffStrategy } from '../strategies/sequence-backoff-strategy.js';
import { check, checkOptions, type Rules } from '../validation/check.js';
import { FUNCTION, OBJECT } from '../validation/rules.js';

/** The parsed config of a strategy. Durations are in milliseconds, and `undefined` means "not given". */
export interface StrategySettings {
  readonly initialDelay: number;
  readonly maxAttempts: number;
  readonly maxDelay: number | undefined;
  readonly factor: number | undefined;
  readonly jitter: Jitter | undefined;
  /** Absent unless config has `delays`. */
  readonly delays?: readonly number[];
}

/** Strategies and jitters by the names that config may use. */
export interface Catalogue<Strategy extends BackoffStrategy = BackoffStrategy> {
  strategies?: Readonly<Record<string, (settings: StrategySettings) => Strategy>> | undefined;
  jitters?: Readonly<Record<string, () => Jitter>> | undefined;
}

export type FullCatalogue = { [Kind in keyof Catalogue]-?: NonNullable<Catalogue[Kind]> };

export const CATALOGUE_RULES: Rules<Catalogue> = { strategies: OBJECT, jitters: OBJECT };

const createCurveFactory =
  (Curve: typeof LinearBackoffStrategy | typeof ConstantBackoffStrategy | typeof FibonacciBackoffStrategy) =>
  ({ initialDelay, maxAttempts, maxDelay, jitter }: StrategySettings): BackoffStrategy =>
    new Curve(initialDelay, maxAttempts, { maxDelay, jitter });

export const BUILT_IN = {
  strategies: {
    exponential: ({ initialDelay, maxAttempts, maxDelay, factor, jitter }) =>
      new ExponentialBackoffStrategy(initialDelay, maxAttempts, { maxDelay, factor, jitter }),
    linear: createCurveFactory(LinearBackoffStrategy),
    constant: createCurveFactory(ConstantBackoffStrategy),
    fibonacci: createCurveFactory(FibonacciBackoffStrategy),
    sequence: ({ delays, maxAttempts, maxDelay, jitter }) =>
      new SequenceBackoffStrategy(delays!, maxAttempts, { maxDelay, jitter }),
    'no-waiting': ({ maxAttempts }) => new NoWaitingBackoffStrategy(maxAttempts),
    'immediately-failing': () => new ImmediatelyFailingBackoffStrategy(),
  },
  jitters: {
    full: () => new FullJitter(),
    equal: () => new EqualJitter(),
    decorrelated: () => new DecorrelatedJitter(),
    scattered: () => new ScatteredJitter(),
    none: () => new NoJitter(),
  },
} satisfies FullCatalogue;

/** Adds the custom strategies and jitters to the built-in ones. A custom name overrides a built-in name. */
export function mergeWithBuiltIn(custom: Catalogue): FullCatalogue {
  checkOptions(custom, CATALOGUE_RULES);
  for (const kind of ['strategies', 'jitters'] as const) {
    for (const [name, create] of Object.entries(custom[kind] ?? {}))
      check(`${kind}.${name}`, create, FUNCTION);
  }
  return {
    strategies: { ...BUILT_IN.strategies, ...custom.strategies },
    jitters: { ...BUILT_IN.jitters, ...custom.jitters },
  };
}
