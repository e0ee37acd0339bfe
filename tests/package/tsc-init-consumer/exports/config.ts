import { BackoffConfigError, configFromEnv, createRunner, createStrategy } from 'backoff-runner/config';

export const config = configFromEnv({});
export const policy = { maxAttempts: 3, ...configFromEnv({}) };
export const strategy = createStrategy(policy);
export const runner = createRunner(policy);
export const budget = runner.budget;
export const status = runner.budget?.status();
export const attemptContext = runner.run((context) => context);
export const asConfigError = (error: unknown) => (error instanceof BackoffConfigError ? error : undefined);
