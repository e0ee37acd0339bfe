import { createRetryingFetch } from '../../src/http/index.js';
import { BackOffRunner, giveUpOf, NoWaitingBackoffStrategy } from '../../src/index.js';
import { reply, startServer } from '../support/http-server.cjs';

const retryingFetch = createRetryingFetch(new BackOffRunner(new NoWaitingBackoffStrategy(3)));

test('a QUERY is sent again after a 503, with its body', async () => {
  const { url, requests, stop } = await startServer([reply.status(503), reply.ok]);
  const { status } = await retryingFetch(url, { method: 'QUERY', body: 'payload' }).finally(stop);
  expect(status).toBe(200);
  expect(requests.map(({ method, body }) => `${method} ${body}`)).toEqual(['QUERY payload', 'QUERY payload']);
});

test.each(['30', 'many'])('a content-length of %j on a body of 7 bytes is not retried', async (length) => {
  const { url, stop } = await startServer([reply.ok]);
  const init = { method: 'PUT', body: 'payload', headers: { 'content-length': length } };
  const error = await retryingFetch(url, init).catch((thrown) => thrown);
  await stop();
  expect(giveUpOf(error)).toMatchObject({ attempts: 1, reason: 'not-retryable' });
});
