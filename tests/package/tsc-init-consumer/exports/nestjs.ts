import {
  AttemptSignal,
  BackoffModule,
  type BackoffModuleOptions,
  getBackOffRunnerToken,
  getBackoffStrategyToken,
  InjectBackOffRunner,
  Retryable,
} from 'backoff-runner/nestjs';

export const syncModule = BackoffModule.register();
export const asyncModule = BackoffModule.registerAsync({ useFactory: () => ({}) });
export const runnerToken = getBackOffRunnerToken();
export const strategyToken = getBackoffStrategyToken();
export const decorators = { method: Retryable(), signal: AttemptSignal(), runner: InjectBackOffRunner() };
export const withDefaults = (options: BackoffModuleOptions) => ({ maxAttempts: 3, ...options });
