import { Agent } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import axios from 'axios';
import { request } from 'undici';
import { AttemptTimeoutError, BackOffRunner, ConstantBackoffStrategy } from '../../src/index.js';
import { reply, startServer } from '../support/http-server.cjs';

test("axios's unread streams do not use up a pool of two, and the last is whole", async () => {
  const body = 'x'.repeat(300_000);
  const { url, requests, stop } = await startServer([reply.status(503, {}, body)]);
  const client = axios.create({
    httpAgent: new Agent({ maxSockets: 2 }),
    responseType: 'stream',
    proxy: false,
  });
  const runner = new BackOffRunner(new ConstantBackoffStrategy(1, 4));
  const lastBody = () => runner.run(() => client.get(url)).catch((error) => text(error.response.data));

  expect(await Promise.all([lastBody(), lastBody(), lastBody()])).toEqual([body, body, body]);
  expect(requests).toHaveLength(12);
  await stop();
});

test("undici's unread body is released without a crash", async () => {
  const { url, stop } = await startServer([reply.status(503, {}, 'x'.repeat(300_000)), reply.ok]);
  const runner = new BackOffRunner(new ConstantBackoffStrategy(5, 2));
  const { body } = await runner.run(() => request(url), {
    retryIfResult: ({ statusCode }) => statusCode >= 500,
  });
  expect(await body.text()).toBe('ok');
  await stop();
});

test('an upload that attemptTimeout ends is not sent again with what is left of its stream', async () => {
  const { url, requests, stop } = await startServer([reply.hang, reply.ok]);
  const runner = new BackOffRunner(new ConstantBackoffStrategy(5, 2), { attemptTimeout: 500 });
  const stream = Readable.from(['abc']);
  await expect(runner.run(({ signal }) => axios.put(url, stream, { signal, proxy: false }))).rejects.toThrow(
    AttemptTimeoutError,
  );
  expect(requests).toHaveLength(1);
  await stop();
});
