// A library that exports what it gets from one entry point must be able to name those types.
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { exports as entryPoints } from '../../package.json';
import { compile } from '../support/compiler.js';
import { scratchFolder } from '../support/consumer.js';
import { ROOT } from '../support/subprocess.js';

const directory = scratchFolder();

beforeAll(() => {
  // A copy, as through a symbolic link the compiler could name a file by its real path.
  for (const path of ['package.json', 'dist/cjs'])
    cpSync(join(ROOT, path), join(directory, 'node_modules/backoff-runner', path), { recursive: true });
  for (const peer of ['rxjs', '@nestjs', '@opentelemetry'])
    symlinkSync(join(ROOT, 'node_modules', peer), join(directory, 'node_modules', peer));
});

const SOURCES: Record<string, string> = {
  '.': `
    import { BackOffRunner, giveUpOf, Hedge, LinearBackoffStrategy, RetryBudget } from 'backoff-runner';
    export const runner = new BackOffRunner(new LinearBackoffStrategy(1, 2)).with({});
    export const context = runner.run((context) => ({ ...context }));
    export const items = runner.iterate((context) => [context.signal]);
    export const hedged = new Hedge({ after: 1 }).run((context) => context);
    export const status = { ...new RetryBudget().status(), ...giveUpOf(1) };`,
  './config': `
    import { configFromEnv, createRunner, createStrategy } from 'backoff-runner/config';
    export const policy = { maxAttempts: 3, ...configFromEnv(process.env) };
    export const strategy = createStrategy({ strategy: 'linear' });
    export const runner = createRunner(policy);
    export const { budget } = runner;
    export const context = runner.run((context) => context);`,
  './http': `
    import { createRetryingFetch } from 'backoff-runner/http';
    export const create = (...args: Parameters<typeof createRetryingFetch>) => [createRetryingFetch(...args), ...args];`,
  './rxjs': `
    import { withBackoff } from 'backoff-runner/rxjs';
    export const create = (...args: Parameters<typeof withBackoff>) => [withBackoff(...args), ...args];`,
  './otel': `
    import { otelHooks } from 'backoff-runner/otel';
    export const hooks = otelHooks();
    export const options = { name: 'api', ...hooks };`,
  './adapters': `
    import { bullmqBackoff, bullmqJobOptions, ioredisRetryStrategy, redisReconnectStrategy } from 'backoff-runner/adapters';
    export const create = (...[strategy]: Parameters<typeof bullmqBackoff>) => ({
      strategy,
      job: { ...bullmqJobOptions(strategy) },
      callbacks: [bullmqBackoff(strategy), ioredisRetryStrategy(strategy), redisReconnectStrategy(strategy)] as const,
    });`,
  './nestjs': `
    import { BackoffModule, getBackOffRunnerToken, Retryable } from 'backoff-runner/nestjs';
    export const backoff = BackoffModule.register();
    export const token = getBackOffRunnerToken();
    export const decorator = Retryable();`,
};

function getErrors(source: string, overrides: Parameters<typeof compile>[2]) {
  const options = {
    rootDir: directory,
    declaration: true,
    typeRoots: [join(ROOT, 'node_modules/@types')],
    ...overrides,
  };
  return compile([], { [join(directory, 'index.mts')]: source }, options).errors();
}

test.each(Object.keys(entryPoints).filter((path) => path !== './package.json'))(
  'the results of the entry point %s can be exported',
  (path) => {
    expect(SOURCES).toHaveProperty([path]);
    expect(getErrors(SOURCES[path]!, { types: ['node'] })).toBe('');
  },
);

test('the declarations compile where neither lib nor types has Symbol.dispose', () => {
  const lib = ['lib.es2022.d.ts', 'lib.dom.d.ts'];
  expect(getErrors(SOURCES['.']!, { lib, types: [], skipLibCheck: false })).toBe('');
});
