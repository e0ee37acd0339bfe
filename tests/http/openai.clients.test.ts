import type { ServerResponse } from 'node:http';
import OpenAI from 'openai';
import { Agent } from 'undici';
import { reply } from '../support/http-server.cjs';
import { setUp, stops } from './set-up.js';

const { status } = reply;
const JSON_TYPE = { 'content-type': 'application/json' };

const createRateLimitReply = (code: string) =>
  status(429, { ...JSON_TYPE, 'retry-after-ms': '1' }, JSON.stringify({ error: { code } }));

async function setUpClient(replies: unknown[]) {
  const dispatcher = new Agent({ connections: 20 });
  stops.push(() => dispatcher.destroy());
  const { fetch, url, requests } = await setUp(replies);
  const fetchOptions = { dispatcher } as never;
  const client = new OpenAI({ apiKey: 'dummy', baseURL: url, maxRetries: 0, fetch, fetchOptions });
  const createCompletion = (content: string) =>
    client.chat.completions.create({ model: 'm', messages: [{ role: 'user', content }] });
  return { createCompletion, requests };
}

test('all of 2,000 openai calls succeed, though four in five get a 429', async () => {
  const seen = new Set<string>();
  const limited = (response: ServerResponse) => {
    const id = JSON.parse(`${requests.at(-1).body}`).messages[0].content;
    const isThrottled = !seen.has(id) && id % 5 !== 0;
    seen.add(id);
    (isThrottled
      ? createRateLimitReply('rate_limit_exceeded')
      : status(200, JSON_TYPE, JSON.stringify({ id })))(response);
  };
  const { createCompletion, requests } = await setUpClient([limited]);
  const ids = Array.from({ length: 2_000 }, (_, index) => `${index}`);
  const results = await Promise.all(ids.map(createCompletion));
  expect(results.map(({ id }) => id)).toEqual(ids);
  expect(requests).toHaveLength(2_000 + 1_600);
});

test('an exhausted quota rejects the openai call after one request', async () => {
  const { createCompletion, requests } = await setUpClient([createRateLimitReply('insufficient_quota')]);
  await expect(createCompletion('hello')).rejects.toMatchObject({ status: 429, code: 'insufficient_quota' });
  expect(requests).toHaveLength(1);
});
