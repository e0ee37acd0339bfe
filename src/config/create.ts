import { RUNNER_RULES } from '../loop/options.js';
import { BackOffRunner } from '../runner/back-off-runner.js';
import { getSetup } from '../runner/internal.js';
import type { AbstractBackoffStrategy } from '../strategies/abstract-backoff-strategy.js';
import type { BackoffStrategy } from '../strategies/backoff-strategy.js';
import type { BackoffConfig } from './backoff-config.js';
import { buildBudget } from './budget-config.js';
import { type Catalogue, mergeWithBuiltIn } from './catalogue.js';
import { type Parsed, parseObject } from './parse.js';
import { type ParsedConfig, createConfigFields } from './schema.js';
import { buildStrategy } from './strategy-config.js';

/**
 * Builds a strategy from plain data. Defaults: exponential, 5 attempts, from 100 ms, doubling, ±25% jitter.
 * Keys for the runner are checked and left alone, so one config serves this and `createRunner`.
 * @param own Strategies and jitters of your own, by the names that config may use for them.
 */
export function createStrategy(
  config?: BackoffConfig<AbstractBackoffStrategy>,
  own?: Catalogue<AbstractBackoffStrategy>,
): AbstractBackoffStrategy;
/** Where `strategy` is an instance, that instance comes back. */
export function createStrategy(config: BackoffConfig, own?: Catalogue): BackoffStrategy;
export function createStrategy(config: BackoffConfig = {}, own: Catalogue = {}): BackoffStrategy {
  return getSetup(createRunner(config, own)).policy.strategy;
}

/** Builds a runner and its strategy from plain data. Defaults: those of `createStrategy` and of `BackOffRunner`. */
export function createRunner(config: BackoffConfig = {}, own: Catalogue = {}): BackOffRunner {
  const catalogue = mergeWithBuiltIn(own);
  const parsed = parseObject<ParsedConfig>(config, createConfigFields(catalogue));
  return buildRunner(parsed, buildStrategy(parsed, catalogue));
}

export function buildRunner(parsed: Parsed<ParsedConfig>, strategy: BackoffStrategy): BackOffRunner {
  const options = Object.entries(parsed.values).filter(([key]) => key in RUNNER_RULES);
  return new BackOffRunner(strategy, {
    ...Object.fromEntries(options),
    strategy,
    budget: buildBudget(parsed),
  });
}
