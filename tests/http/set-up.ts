import { createRetryingFetch, type RetryingFetchOptions } from '../../src/http/index.js';
import { BackOffRunner, NoWaitingBackoffStrategy, type RunnerOptions } from '../../src/index.js';
import { startServer } from '../support/http-server.cjs';

/** The cleanup functions to call after the test. */
export const stops: (() => unknown)[] = [];
afterEach(() => Promise.all(stops.splice(0).map((stop) => stop())));

export async function serve(replies: unknown[]) {
  const { url, requests, stop } = await startServer(replies);
  stops.push(stop);
  return { url, requests };
}

/** A server that sends `replies` in order, and a fetch that makes three attempts. */
export async function setUp(
  replies: unknown[],
  runnerOptions: RunnerOptions = {},
  options?: RetryingFetchOptions,
) {
  const delays: number[] = [];
  const runner = new BackOffRunner(new NoWaitingBackoffStrategy(3), {
    onRetry: ({ delay }) => delays.push(delay),
  });
  return {
    ...(await serve(replies)),
    delays,
    fetch: createRetryingFetch(runner.with(runnerOptions), options),
  };
}

export async function read(call: Response | Promise<Response>) {
  const response = await call;
  return `${response.status} ${await response.text()}`;
}
