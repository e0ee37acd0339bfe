// Each library with 5 attempts from `delay`, as `(task, signal) => promise`. None has jitter: not all offer it,
// and Node keeps a list for each distinct delay.
import asyncRetry from 'async-retry';
import { BackOffRunner, ExponentialBackoffStrategy, NoJitter } from 'backoff-runner';
import * as cockatiel from 'cockatiel';
import { retry as toolkitRetry } from 'es-toolkit';
import { backOff } from 'exponential-backoff';
import pRetry from 'p-retry';

export const createOurRunner = (delay, options) =>
  new BackOffRunner(new ExponentialBackoffStrategy(delay, 5, { jitter: new NoJitter() }), options);

export const createCockatielPolicy = (initialDelay) =>
  cockatiel.retry(cockatiel.handleAll, {
    maxAttempts: 4,
    backoff: new cockatiel.ExponentialBackoff({ initialDelay, generator: cockatiel.noJitterGenerator }),
  });

export const LIBRARIES = {
  ours(delay) {
    const runner = createOurRunner(delay);
    return (task, signal) => runner.run(task, signal && { signal });
  },
  cockatiel(delay) {
    const policy = createCockatielPolicy(delay);
    return (task, signal) => policy.execute(task, signal);
  },
  'p-retry': (delay) => (task, signal) => pRetry(task, { retries: 4, minTimeout: delay, signal }),
  'es-toolkit': (delay) => (task, signal) =>
    toolkitRetry(task, { retries: 4, delay: (retries) => delay * 2 ** retries, signal }),
  'async-retry': (delay) => (task) => asyncRetry(task, { retries: 4, minTimeout: delay, randomize: false }),
  'exponential-backoff': (delay) => (task) => backOff(task, { numOfAttempts: 5, startingDelay: delay }),
};
