export { AttemptSignal } from './attempt-signal.js';
export { BackoffModule } from './backoff-module.js';
export type {
  BackoffModuleAsyncOptions,
  BackoffModuleOptions,
  BackoffModuleSyncOptions,
  BackoffOptionsFactory,
} from './module-options.js';
export { Retryable, type RetryableDecorator, type RetryableOptions } from './retryable.js';
export {
  getBackOffRunnerToken,
  getBackoffStrategyToken,
  InjectBackOffRunner,
  InjectBackoffStrategy,
} from './tokens.js';

// Loads the main entry point's types, so that a consumer's declarations can name them.
export type {} from '../index.js';
export type {} from '../config/index.js';
