import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { createRetryingFetch } from '../../src/http/index.js';
import { BackOffRunner, NoWaitingBackoffStrategy } from '../../src/index.js';
import { freePort, reply, startServer } from '../support/http-server.cjs';
import { read, serve, setUp, stops } from './set-up.js';

const { ok, status, reset, hang } = reply;
const JSON_TYPE = { 'content-type': 'application/json' };
const RETRY_AFTER_HEADERS = { 'retry-after-ms': '1' };
const throttledReply = status(429, RETRY_AFTER_HEADERS);
const POST = { method: 'POST', body: 'pay' };

describe('a POST or PATCH with no key', () => {
  test.each([
    ['a 429 with Retry-After', status(429, { 'retry-after': '0' })],
    ['a 429 with retry-after-ms', throttledReply],
    ['a 503 with x-should-retry', status(503, { 'x-should-retry': 'true' })],
    ['a 409 with stripe-should-retry', status(409, { 'stripe-should-retry': 'true' })],
  ])('is sent again after %s', async (_name, failureReply) => {
    for (const method of ['POST', 'PATCH']) {
      const { fetch, url, requests } = await setUp([failureReply, failureReply, ok]);
      expect(await read(fetch(url, { method, body: 'pay' }))).toBe('200 ok');
      expect(requests.map(({ body }) => `${body}`)).toEqual(['pay', 'pay', 'pay']);
    }
  });

  test.each([
    ['a bare 429', status(429)],
    ['a 503 with a retry-after delay', status(503, RETRY_AFTER_HEADERS)],
    [
      'a 429 that has a retry-after delay and forbids a retry',
      status(429, { ...RETRY_AFTER_HEADERS, 'x-should-retry': 'false' }),
    ],
    ['a success with x-should-retry', status(201, { 'x-should-retry': 'true' })],
  ])('is not sent again after %s', async (_name, firstReply) => {
    const { fetch, url, requests } = await setUp([firstReply, ok]);
    await read(fetch(url, POST));
    expect(requests).toHaveLength(1);
  });

  test.each([301, 302, 303, 307, 308])(
    'is not sent again when a %d leads to a 429 with a retry-after delay',
    async (code) => {
      const { fetch, url, requests } = await setUp([status(code, { location: '/next' }), throttledReply, ok]);
      expect(await read(fetch(url, POST))).toBe('429 status 429');
      expect(requests.map((request) => request.url)).toEqual(['/', '/next']);
    },
  );

  test('is not sent again when a redirect leads to a refused connection', async () => {
    const location = `http://127.0.0.1:${await freePort()}/`;
    const { fetch, url, requests } = await setUp([status(303, { location })]);
    await expect(fetch(url, POST)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
    expect(requests).toHaveLength(1);
  });

  test('needs the server to ask for each retry', async () => {
    const { fetch, url, requests } = await setUp([throttledReply, reset, ok]);
    await expect(fetch(url, POST)).rejects.toMatchObject({ cause: { code: 'ECONNRESET' } });
    expect(requests).toHaveLength(2);
  });

  test.each([undefined, null, ''])(
    'treats an Idempotency-Key of %p as no key, and omits the header',
    async (key) => {
      const { fetch, url, requests } = await setUp([status(503), ok]);
      expect(await read(fetch(url, { ...POST, headers: { 'Idempotency-Key': key as string } }))).toBe(
        '503 status 503',
      );
      expect(requests[0]!.headers).not.toHaveProperty('idempotency-key');
    },
  );

  test('resends the original request, even if the caller mutates its arguments', async () => {
    const bytes = Buffer.from('abc');
    const buffer = new Uint8Array(bytes).buffer;
    const form = new FormData();
    form.set('file', new Blob(['abc']), 'a.txt');
    const cases = [
      { body: bytes, change: () => bytes.fill(0), sent: /^abc$/ },
      { body: buffer, change: () => new Uint8Array(buffer).fill(0), sent: /^abc$/ },
      { body: form, change: () => form.set('file', 'x'), sent: /a\.txt[^]*abc/ },
    ];
    for (const { body, change, sent } of cases) {
      const { fetch, url, requests } = await setUp([throttledReply, ok]);
      const call = fetch(url, { method: 'POST', body });
      change();
      await read(call);
      expect(`${requests[1]!.body}`).toMatch(sent);
    }
  });

  test("sends a Request's body again", async () => {
    const { fetch, url, requests } = await setUp([throttledReply, throttledReply, ok]);
    expect(await read(fetch(new Request(url, { ...POST, headers: JSON_TYPE })))).toBe('200 ok');
    const sent = requests.map(
      ({ headers, body }) => `${headers['content-type']} ${headers['content-length']} ${body}`,
    );
    expect(sent).toEqual(Array(3).fill('application/json 3 pay'));
  });

  test.each<[string, (url: string) => Parameters<typeof fetch>, number]>([
    ['a stream', (url) => [url, { ...POST, body: Readable.from(['pay']), duplex: 'half' }], 3],
    ['a large Request', (url) => [new Request(url, { ...POST, body: Buffer.alloc(11 << 20) })], 11 << 20],
  ])('sends %s whole, and once', async (_name, argumentsFor, size) => {
    const { fetch, url, requests } = await setUp([throttledReply, ok]);
    expect(await read(fetch(...argumentsFor(url)))).toBe('429 status 429');
    expect(requests.map(({ body }) => body.length)).toEqual([size]);
  });

  test('streams a Request without waiting for its end, and returns a 429 that arrives before it', async () => {
    const send = jest.fn(async () => new Response('later', { status: 429, headers: RETRY_AFTER_HEADERS }));
    const { fetch, url } = await setUp([], {}, { fetch: send });
    const request = new Request(url, { method: 'POST', body: new ReadableStream(), duplex: 'half' });
    expect(await read(fetch(request))).toBe('429 later');
    expect(send).toHaveBeenCalledTimes(1);
  });
});

describe('a 409', () => {
  const KEYED = { ...POST, headers: { 'Idempotency-Key': 'k' } };
  const conflict = status(409);

  test.each([
    ['a timeout', hang],
    ['a reset', reset],
    ['a 504', status(504)],
  ])('of a keyed POST is retried after %s', async (_name, ambiguousFailure) => {
    const { url } = await serve([ambiguousFailure, conflict, conflict, ok]);
    const fetch = createRetryingFetch(
      new BackOffRunner(new NoWaitingBackoffStrategy(5), { attemptTimeout: 500 }),
    );
    expect(await read(fetch(url, KEYED))).toBe('200 ok');
  });

  test.each([
    ['it comes first', [conflict], KEYED],
    ['only a 429 came before it', [status(429), conflict], KEYED],
    ['the request has no key', [reset, conflict], { method: 'PUT' }],
    ['it forbids a retry', [reset, status(409, { 'stripe-should-retry': 'false' })], KEYED],
  ])('is returned if %s', async (_name, replies, init) => {
    const { fetch, url } = await setUp([...replies, ok]);
    expect(await read(fetch(url, init))).toBe('409 status 409');
  });

  test('is returned if only a refused connection came before it', async () => {
    const port = await freePort();
    const onRetry = async () => stops.push((await startServer([conflict, ok], port)).stop);
    const { fetch } = await setUp([], { onRetry });
    expect(await read(fetch(`http://127.0.0.1:${port}/`, KEYED))).toBe('409 status 409');
  });

  test("is not retried because of another call's failed attempt", async () => {
    const { fetch, url } = await setUp([reset, ok, conflict, ok]);
    await read(fetch(url, KEYED));
    expect(await read(fetch(url, KEYED))).toBe('409 status 409');
  });
});

describe('the classification of a response', () => {
  const github = (remaining: string) =>
    status(403, { 'x-ratelimit-remaining': remaining, 'x-ratelimit-reset': '0.001' });

  test.each([
    ['a 529', status(529), 2],
    ["a CDN's 522", status(522), 2],
    ["GitHub's 403 with a spent limit", github('0'), 2],
    ["GitHub's 403 with quota left", github('9'), 1],
    ['a 503 that forbids a retry', status(503, { 'x-should-retry': 'false' }), 1],
  ])('after %s, decides how often a GET is sent', async (_name, firstReply, times) => {
    const { fetch, url, requests } = await setUp([firstReply, ok]);
    await read(fetch(url));
    expect(requests).toHaveLength(times);
  });

  test('takes the delay from retry-after-ms', async () => {
    jest.spyOn(Math, 'random').mockReturnValue(0);
    const { fetch, url, delays } = await setUp([
      status(429, { 'retry-after-ms': '7', 'retry-after': '1' }),
      ok,
    ]);
    await read(fetch(url));
    expect(delays).toEqual([7]);
  });

  test.each([
    ['a 529', status(529)],
    ['an exhausted rate limit', github('0')],
    ['a 429 with a retry-after delay', throttledReply],
    ['a listed status that forbids a retry', status(418, { 'x-should-retry': 'false' })],
  ])('is replaced by statuses, so that %s is returned', async (_name, firstReply) => {
    const { fetch, url, requests } = await setUp([firstReply, ok], {}, { statuses: [418] });
    await read(fetch(url));
    expect(requests).toHaveLength(1);
  });
});

test('a 429 for an exhausted quota is returned at once, readable', async () => {
  const body = JSON.stringify({ error: { code: 'insufficient_quota' } });
  const { fetch, url } = await setUp([status(429, { ...JSON_TYPE, ...RETRY_AFTER_HEADERS }, body), ok]);
  expect(await read(fetch(url, POST))).toBe(`429 ${body}`);
});

test.each([
  ['is not JSON after all', status(429, JSON_TYPE, '<html>')],
  ['stalls', (response: ServerResponse) => response.writeHead(429, JSON_TYPE).write('{')],
])('a 429 whose JSON body %s is retried', async (_name, firstReply) => {
  const { fetch, url } = await setUp([firstReply, ok]);
  expect(await read(fetch(url))).toBe('200 ok');
});
