// The retrying fetch reads the body of a 4xx in the same way as the classifiers read any client's.
import { reply } from '../support/http-server.cjs';
import { read, setUp } from './set-up.js';

const json = (status: number, body: object) =>
  reply.status(status, { 'content-type': 'application/json' }, JSON.stringify(body));
const throttled = { error: { errors: [{ reason: 'userRateLimitExceeded' }] } };

test.each([
  ["Google's 403", json(403, throttled)],
  ['a conflict in a 400', json(400, { __type: 'com.amazonaws.dynamodb#TransactionConflictException' })],
  ['a 403 in plain text', reply.status(403, { 'content-type': 'text/plain' }, 'Rate limit exceeded')],
])('%s is retried', async (_name, firstReply) => {
  const { fetch, url } = await setUp([firstReply, reply.ok]);
  expect(await read(fetch(url))).toBe('200 ok');
});

test('another 403 is returned at once, with its body and URL, and is not reported to the hooks as a failure', async () => {
  const onGiveUp = jest.fn();
  const { fetch, url } = await setUp([json(403, { error: 'Forbidden' }), reply.ok], { onGiveUp });
  const response = await fetch(url);
  expect(response.url).toBe(url);
  expect(await read(response)).toBe('403 {"error":"Forbidden"}');
  expect(onGiveUp).not.toHaveBeenCalled();
});

test('a plain POST is not sent again because of a response body', async () => {
  const { fetch, url } = await setUp([json(403, throttled), reply.ok]);
  expect((await fetch(url, { method: 'POST' })).status).toBe(403);
});

test.each([
  ["Google's RetryInfo", json(429, { error: { details: [{ retryDelay: '60s' }] } })],
  ["GitHub's secondary limit", json(403, { message: 'You have exceeded a secondary rate limit.' })],
])('the retry-after delay of %s is honoured', async (_name, firstReply) => {
  const delays: number[] = [];
  const onRetry = ({ delay }: { delay: number }) => Promise.reject(delays.push(delay));
  const { fetch, url } = await setUp([firstReply], { onRetry });
  await expect(fetch(url)).rejects.toBe(1);
  expect(delays[0]).toBeGreaterThanOrEqual(60_000);
});
