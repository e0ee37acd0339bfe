import { once } from 'node:events';
import { get } from 'node:http';
import { createInterface } from 'node:readline';
import { PassThrough, Readable } from 'node:stream';
import {
  AttemptTimeoutError,
  BackOffRunner,
  ConstantBackoffStrategy,
  NoWaitingBackoffStrategy,
} from '../../src/index.js';
import { reply, startServer } from '../support/http-server.cjs';
import { boom, collect } from '../support/tasks.js';

test.each([
  ["fetch's body", async (url: string) => (await fetch(url)).body!],
  ["node:http's response", async (url: string) => (await once(get(url), 'response'))[0]],
])('%s that stalls is hung up on, though it was given no signal', async (_name, open) => {
  const { url, requests, stop } = await startServer([reply.stall]);
  const chunks = new BackOffRunner(new NoWaitingBackoffStrategy(1), {
    attemptTimeout: 500,
  }).iterate<Uint8Array>(() => open(url));
  expect(`${Buffer.from((await chunks.next()).value!)}`).toBe('half');
  await expect(chunks.next()).rejects.toThrow(AttemptTimeoutError);
  await requests[0].closed;
  await stop();
});

test('destroying a Readable that is made from iterate stops its retries', async () => {
  const onRetry = jest.fn(() => stream.destroy());
  const runner = new BackOffRunner(new ConstantBackoffStrategy(3_600_000, Infinity), { onRetry });
  const stream: Readable = Readable.from(runner.iterate(() => Promise.reject(boom))).resume();
  await once(stream, 'close');
  expect(onRetry).toHaveBeenCalledTimes(1);
});

test('readline, which ends without an error on abort, does not pass for complete', async () => {
  const controller = new AbortController();
  const input = new PassThrough();
  input.write('first line\n');
  const runner = new BackOffRunner(new NoWaitingBackoffStrategy(3), { signal: controller.signal });
  const lines = runner.iterate(({ signal }) => createInterface({ input, signal }));
  await expect(collect(lines, () => setImmediate(() => controller.abort('stop')))).rejects.toBe('stop');
});
