import { createRequire } from 'node:module';
import { BackOffRunner, NoWaitingBackoffStrategy } from 'backoff-runner';
import { bullmqBackoff } from 'backoff-runner/adapters';
import { createRunner } from 'backoff-runner/config';
import { isTransientError } from 'backoff-runner/http';

const required = createRequire(import.meta.url)('backoff-runner');
const imported = await import('backoff-runner');

console.log(
  JSON.stringify({
    copies: Object.keys(required).filter((name) => required[name] !== imported[name]),
    sharedWithConfig: createRunner() instanceof BackOffRunner,
    attempts: await new required.BackOffRunner(new NoWaitingBackoffStrategy(3))
      .run(({ attempt }) => Promise.reject(attempt))
      .catch(Number),
    entryPoints: [typeof bullmqBackoff, typeof isTransientError],
  }),
);
