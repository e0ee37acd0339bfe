import type { MaxRate, MaxWeight, RetryBudget, RetryBudgetOptions } from '../budget/retry-budget.js';
import type { Jitter } from '../jitter/jitter.js';
import type { RunnerOptions } from '../runner/back-off-runner.js';
import type { BackoffStrategy } from '../strategies/backoff-strategy.js';
import type { BUILT_IN } from './catalogue.js';

/** A value, or the same as text. `null` and an empty string mean "not given". */
export type Setting<T> = T | string | null | undefined;

/** An option that is a number, a boolean or text may be written as text. Any may be `null`. */
export type Settings<Options> = {
  [Key in keyof Options]?: NonNullable<Options[Key]> extends number | boolean | string
    ? Setting<Options[Key]>
    : Options[Key] | null;
};

/** With a plain `string` among them, an editor would offer none of the names. */
type Named<Name extends string, Other> = Name | (string & {}) | Other | null | undefined;
type StrategyName = keyof typeof BUILT_IN.strategies;
type JitterName = keyof typeof BUILT_IN.jitters;

type OneOrMore<Limit> = Setting<Settings<Limit>> | readonly Setting<Settings<Limit>>[];

/** The options of a new budget, as plain data. */
export interface BudgetConfig extends Settings<Omit<RetryBudgetOptions, 'maxRate' | 'maxWeight'>> {
  /** `{ calls, per, burst? }`, text such as `"600/min"`, `"2/s burst 40"` or `"20/s, 100/2min"`, or a list. */
  maxRate?: OneOrMore<MaxRate>;
  /** `{ weight, per, burst? }`, text such as `"150k/min"`, or a list. */
  maxWeight?: OneOrMore<MaxWeight>;
}

/** Each changes one option of the budget and leaves the others. This is how `configFromEnv` gives them. */
type SingleBudgetOptions = { [Key in keyof BudgetConfig as `budget.${Key}`]?: BudgetConfig[Key] } & {
  'budget.enabled'?: Setting<boolean>;
};

/**
 * A strategy and a runner as plain data. Every key is optional. A duration is a number of milliseconds,
 * or text such as `"1.5s"`; a limit may be `"unlimited"`. Every option of the runner is accepted too.
 */
export interface BackoffConfig<Strategy extends BackoffStrategy = BackoffStrategy>
  extends Settings<Omit<RunnerOptions, 'budget' | 'strategy'>>, SingleBudgetOptions {
  /** `exponential` (the default), `linear`, `constant`, `fibonacci`, `sequence`, `no-waiting`, `immediately-failing`, a name of your own, or an instance. */
  strategy?: Named<StrategyName, Strategy>;
  /** Default: 100 ms. */
  initialDelay?: Setting<number>;
  /** For the sequence strategy, which it selects by default: an array of durations, or text such as `"5s, 5min, 2h"`. */
  delays?: Setting<number | readonly (number | string)[]>;
  /** The total number of calls, the first included. Default: 5, or for a sequence one more than it has `delays`. */
  maxAttempts?: Setting<number>;
  /** Default: 30 s, or 30 × `initialDelay` (for a sequence, its longest delay) where that is more. */
  maxDelay?: Setting<number>;
  /** For the exponential strategy. Default: 2. */
  factor?: Setting<number>;
  /** `full`, `equal`, `decorrelated`, `scattered` or `true` (the default), `none` or `false`, a scatter range from 0 to 1, or an instance. */
  jitter?: Named<JitterName, number | boolean | Jitter>;
  /** `true` or its options for a new budget, or an instance to share. Default: false. */
  budget?: Setting<boolean | RetryBudget | BudgetConfig>;
}
