export { otelHooks, type OtelHooksOptions } from './otel-hooks.js';
export { observeBudget, type ObserveBudgetOptions } from './observe-budget.js';

// Loads the main entry point's types, so that a consumer's declarations can name them.
export type {} from '../index.js';
