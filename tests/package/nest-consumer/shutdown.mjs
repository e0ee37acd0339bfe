// Shuts real apps down, on the platform given as its argument, and exits with 0 if their runners close as documented.
import 'reflect-metadata';
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { BackOffRunner } from 'backoff-runner';
import { BackoffModule } from 'backoff-runner/nestjs';

const platform = process.argv[2];

function createModule(options, providers = []) {
  class App {}
  Module({ imports: [BackoffModule.register({ jitter: false, ...options })], providers })(App);
  return App;
}

/** Resolves with the attempt that succeeded, or with the message of the last failure. */
function retryUntilAttempt(runner, successfulAttempt, options) {
  const task = ({ attempt }) => {
    if (attempt < successfulAttempt) throw new Error(`attempt ${attempt} failed`);
    return `attempt ${attempt} succeeded`;
  };
  return runner.run(task, options).catch((error) => error.message);
}

/** Closes the app while a request is in its first back-off, and returns the response's body. */
async function closeDuringRequest(options) {
  const adapter =
    platform === 'fastify' ? [new (await import('@nestjs/platform-fastify')).FastifyAdapter()] : [];
  const app = await NestFactory.create(createModule(options), ...adapter, { logger: false });
  const runner = app.get(BackOffRunner);
  const { promise: firstRetry, resolve: onRetry } = Promise.withResolvers();
  app
    .getHttpAdapter()
    .get('/', async (_request, response) => response.send(await retryUntilAttempt(runner, 3, { onRetry })));
  await app.listen(0, '127.0.0.1');
  const body = fetch(await app.getUrl(), { headers: { connection: 'close' } }).then((response) =>
    response.text(),
  );
  await firstRetry;
  await app.close();
  assert.equal(await retryUntilAttempt(runner, 2), 'attempt 1 failed');
  return body;
}

// With a timeout of an hour, a timer that kept the process alive would time the test out.
assert.equal(await closeDuringRequest({ initialDelay: 100, shutdownTimeout: '1h' }), 'attempt 3 succeeded');
assert.equal(await closeDuringRequest({ initialDelay: '1h', shutdownTimeout: 50 }), 'attempt 1 failed');

// An app with no server has nothing to drain.
const worker = await NestFactory.createApplicationContext(
  createModule({ initialDelay: '1h', shutdownTimeout: '1h' }),
  { logger: false },
);
const backgroundRun = retryUntilAttempt(worker.get(BackOffRunner), 2);
await setTimeout(0);
await worker.close();
assert.equal(await backgroundRun, 'attempt 1 failed');

// A hook that awaits a long back-off is released too, whether Nest calls it before the runner's hook or after.
const poller = {
  provide: 'Poller',
  inject: [BackOffRunner],
  useFactory(runner) {
    const run = retryUntilAttempt(runner, 2);
    return { onApplicationShutdown: () => run };
  },
};
const polling = await NestFactory.createApplicationContext(
  createModule({ initialDelay: '1h', shutdownTimeout: 50 }, [poller]),
  { logger: false },
);
await polling.close();
