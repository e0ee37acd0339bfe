export type { BackoffConfig, BudgetConfig, Setting, Settings } from './backoff-config.js';
export { BackoffConfigError } from './backoff-config-error.js';
export type { Catalogue, StrategySettings } from './catalogue.js';
export { configFromEnv } from './config-from-env.js';
export { createRunner, createStrategy } from './create.js';

// Loads the main entry point's types, so that a consumer's declarations can name them.
export type {} from '../index.js';
