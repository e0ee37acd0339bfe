import { once } from 'node:events';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { inspect } from 'node:util';
import { generate } from 'selfsigned';
import { Agent, fetch as undiciFetch } from 'undici';
import { HttpStatusError, type RetryingFetchOptions } from '../../src/http/index.js';
import { AttemptTimeoutError } from '../../src/index.js';
import { freePort, reply, startServer } from '../support/http-server.cjs';
import { node } from '../support/subprocess.js';
import { boom } from '../support/tasks.js';
import { read, setUp, stops } from './set-up.js';

const { ok, status, reset, close, hang, stall } = reply;
const busy = status(503);
const MEGABYTES = Buffer.alloc(16 << 20);

describe('what is retried', () => {
  test.each([
    ['a reset', reset],
    ['a closed connection', close],
    ...[408, 429, 500, 502, 503, 504].map((code) => [code, status(code)]),
  ])('%s is', async (_name, failure) => {
    const { fetch, url } = await setUp([failure, failure, ok]);
    expect(await read(fetch(url))).toBe('200 ok');
  });

  test('a hang is, with an attemptTimeout, and its connection is dropped', async () => {
    const { fetch, url, requests } = await setUp([hang, ok], { attemptTimeout: 500 });
    expect(await read(fetch(url))).toBe('200 ok');
    await requests[0]!.closed;
  });

  test('a refused connection is', async () => {
    const port = await freePort();
    const { fetch, delays } = await setUp([], {
      onRetry: async () => stops.push((await startServer([ok], port)).stop),
    });
    expect(await read(fetch(`http://127.0.0.1:${port}/`))).toBe('200 ok');
    expect(delays).toEqual([0]);
  });

  test.each([400, 404, 501])('%d is not', async (code) => {
    const { fetch, url } = await setUp([status(code), ok]);
    expect(await read(fetch(url))).toBe(`${code} status ${code}`);
  });

  test('a malformed request is not', async () => {
    const { fetch, url, delays } = await setUp([ok]);
    for (const call of [
      fetch('http://'),
      fetch(url, { body: 'on a GET' }),
      fetch(url, { headers: { 'a b': '1' } }),
    ]) {
      await expect(call).rejects.toMatchObject({ name: 'TypeError' });
    }
    expect(delays).toEqual([]);
  });

  test('a certificate failure is not', async () => {
    const { private: key, cert } = await generate();
    const server = createTlsServer({ key, cert }).listen(0, '127.0.0.1');
    stops.push(() => server.close());
    await once(server, 'listening');
    const { fetch, delays } = await setUp([]);
    const call = fetch(`https://127.0.0.1:${(server.address() as AddressInfo).port}/`);
    await expect(call).rejects.toMatchObject({ cause: { code: 'DEPTH_ZERO_SELF_SIGNED_CERT' } });
    expect(delays).toEqual([]);
  });

  test('giving up returns the last response, readable, or rejects as fetch does', async () => {
    const first = await setUp([reset, busy, status(502)]);
    expect(await read(first.fetch(first.url))).toBe('502 status 502');
    const second = await setUp([busy, reset]);
    await expect(second.fetch(second.url)).rejects.toMatchObject({ cause: { code: 'ECONNRESET' } });
  });

  test.each<[RequestInit, number, RetryingFetchOptions?]>([
    ...['GET', 'HEAD', 'OPTIONS', 'put', 'DELETE'].map((method): [RequestInit, number] => [{ method }, 3]),
    [{ method: 'POST' }, 1],
    [{ method: 'PATCH' }, 1],
    [{ method: 'POST', headers: { 'Idempotency-Key': 'k' } }, 3],
    [{ method: 'PATCH', headers: [['idempotency-key', 'k']] }, 3],
    [{ method: 'POST', headers: { 'Idempotency-Key': '' } }, 1],
    [{ method: 'POST' }, 3, { methods: ['post'] }],
    [{ method: 'GET' }, 1, { methods: ['POST'] }],
    [{ method: 'GET' }, 1, { statuses: [409] }],
  ])('%j is sent %d times, however it is passed', async (...[init, times, options]) => {
    const { fetch, url, requests } = await setUp([busy], {}, options);
    for (const call of [
      fetch(url, init),
      fetch(new Request(url, init)),
      fetch(url, new Request(url, init)),
    ]) {
      expect((await call).status).toBe(503);
    }
    expect(requests.map(({ method }) => method)).toEqual(Array(3 * times).fill(init.method!.toUpperCase()));
  });

  test('statuses replace the defaults', async () => {
    const { fetch, url } = await setUp([status(409), ok], {}, { statuses: [409] });
    expect(await read(fetch(url))).toBe('200 ok');
  });

  test.each([reset, hang])('a POST that the server may have committed is not sent again', async (failure) => {
    const { fetch, url, requests } = await setUp([failure, ok], { attemptTimeout: 500, retryIf: () => true });
    await expect(fetch(url, { method: 'POST', body: 'pay' })).rejects.toBeDefined();
    expect(requests).toHaveLength(1);
  });

  test("the runner's filters can prevent a retry, but cannot add one", async () => {
    const retryIf = (error: unknown) => error instanceof HttpStatusError && error.status !== 500;
    const { fetch, url } = await setUp([busy, status(500), status(404), ok], {
      retryIf,
      retryIfResult: () => true,
    });
    expect(await read(fetch(url))).toBe('500 status 500');
    expect(await read(fetch(url))).toBe('404 status 404');
  });
});

describe('Retry-After', () => {
  test.each([
    ['0', 0],
    ['0.05', 50],
    ['30', 30_000],
    ['Fri, 01 Jan 2027 00:00:30 GMT', 30_000],
    ['Friday, 01-Jan-27 00:00:30 GMT', 30_000],
    ['Fri Jan  1 00:00:30 2027', 30_000],
    ['Thu, 01 Jan 2026 00:00:30 GMT', 0],
    ['-5', 0],
    ['soon', 0],
  ])('%j sets a delay of %d', async (header, delay) => {
    jest.spyOn(Math, 'random').mockReturnValue(0);
    jest.spyOn(Date, 'now').mockReturnValue(Date.UTC(2027, 0, 1));
    for (const code of [429, 503]) {
      const onRetry = () => (delay > 50 ? Promise.reject(boom) : undefined);
      const failureReply = status(code, { 'Retry-After': header, Date: 'Fri, 01 Jan 2027 00:00:00 GMT' });
      const { fetch, url, delays } = await setUp([failureReply, ok], { onRetry });
      expect(await read(fetch(url)).catch((error) => error)).toBe(delay > 50 ? boom : '200 ok');
      expect(delays).toEqual([delay]);
    }
  });

  test('of an hour gives up at once, with the response', async () => {
    const { fetch, url, delays } = await setUp([status(429, { 'Retry-After': '3600' }), ok]);
    expect(await read(fetch(url))).toBe('429 status 429');
    expect(delays).toEqual([]);
  });

  test("an invalid result of the runner's own retryAfter is reported, not treated as no delay", async () => {
    const { fetch, url } = await setUp([status(429, { 'Retry-After': '1' }), ok], {
      retryAfter: (async () => 5) as never,
    });
    await expect(fetch(url)).rejects.toThrow('retryAfter() must be a number');
  });

  test("the runner's own retryAfter also applies", async () => {
    jest.spyOn(Math, 'random').mockReturnValue(0);
    const { fetch, url, delays } = await setUp([busy, status(503, { 'Retry-After': '0.02' }), ok], {
      retryAfter: () => 5,
    });
    expect(await read(fetch(url))).toBe('200 ok');
    expect(delays).toEqual([5, 20]);
  });
});

describe('bodies', () => {
  const put = (body: RequestInit['body']) => ({ method: 'PUT', body, duplex: 'half' as const });
  const sent = (requests: { headers: Record<string, unknown>; body: Buffer }[]) =>
    requests.map(({ headers, body }) => `${headers['content-type']} ${body}`);

  test("a Request's body is sent again, and survives a redirect", async () => {
    const { fetch, url, requests } = await setUp([busy, status(307, { location: '/moved' }), ok]);
    const request = new Request(url, {
      ...put('{"a":1}'),
      headers: { 'content-type': 'application/json' },
      referrer: `${url}from`,
    });
    expect(await read(fetch(request))).toBe('200 ok');
    expect(sent(requests)).toEqual(Array(3).fill('application/json {"a":1}'));
    expect(requests[1]!.headers.referer).toBe(`${url}from`);
  });

  test('what the caller changes after the call is not sent', async () => {
    const [bytes, params, form] = [Buffer.from('abc'), new URLSearchParams('a=1'), new FormData()];
    const buffer = new Uint8Array(bytes).buffer;
    form.set('file', new Blob(['abc']), 'a.txt');
    for (const [body, change, expected] of [
      [bytes, () => bytes.fill(0), /^undefined abc$/],
      [buffer, () => new Uint8Array(buffer).fill(0), /^undefined abc$/],
      [params, () => params.set('a', '2'), /^application\/x-www-form-urlencoded;charset=UTF-8 a=1$/],
      [form, () => form.set('file', 'x'), /^multipart\/form-data; boundary=(\S+) --\1\r\n.*a\.txt[^]*abc/],
      [new Blob(['abc'], { type: 'a/b' }), () => {}, /^a\/b abc$/],
    ] as const) {
      const { fetch, url, requests } = await setUp([busy, ok]);
      const [target, headers] = [new URL(url), { 'x-page': '1' }];
      const call = fetch(target, { ...put(body), headers });
      change();
      target.search = headers['x-page'] = '2';
      await read(call);
      const [first, second] = sent(requests);
      expect(first).toMatch(expected);
      expect(second).toBe(first);
      expect(requests[1]).toMatchObject({ url: '/', headers: { 'x-page': '1' } });
    }
  });

  test("the caller's content type is preserved", async () => {
    const { fetch, url, requests } = await setUp([ok]);
    await read(fetch(url, { ...put(new FormData()), headers: { 'content-type': 'a/b' } }));
    expect(requests[0]!.headers['content-type']).toBe('a/b');
  });

  test.each([
    [
      'an async generator',
      async function* () {
        yield Buffer.from('abc');
      },
    ],
    ['a web stream', () => new Blob(['abc']).stream()],
    ['a Node stream', () => Readable.from([Buffer.from('abc')])],
  ])('%s is sent once, and the 503 is returned', async (_name, create) => {
    const { fetch, url, requests } = await setUp([busy, ok]);
    expect(await read(fetch(url, put(create())))).toBe('503 status 503');
    expect(sent(requests)).toEqual(['undefined abc']);
  });

  test('a Request whose body stalls can be aborted and timed out', async () => {
    const { fetch, url } = await setUp([ok]);
    const stalled = () => new Request(url, put(new ReadableStream()));
    await expect(fetch(stalled(), { signal: AbortSignal.timeout(10) })).rejects.toMatchObject({
      name: 'TimeoutError',
    });
    await expect((await setUp([], { attemptTimeout: 10 })).fetch(stalled())).rejects.toThrow(
      AttemptTimeoutError,
    );
  });

  test('a Request whose body fails is not retried', async () => {
    const { fetch, url, delays } = await setUp([ok]);
    const error = { code: 'ECONNRESET' };
    await expect(
      fetch(new Request(url, put(new ReadableStream({ pull: (stream) => stream.error(error) })))),
    ).rejects.toBe(error);
    expect(delays).toEqual([]);
  });

  test("every attempt uses a Request's dispatcher", async () => {
    const { fetch, url } = await setUp([busy, ok]);
    const dispatcher = new Agent();
    stops.push(() => dispatcher.close());
    const dispatch = jest.spyOn(dispatcher, 'dispatch');
    expect(await read(fetch(new Request(url, { ...put('abc'), dispatcher } as never)))).toBe('200 ok');
    expect(new Set(dispatch.mock.calls.map(([, handler]) => handler)).size).toBe(2);
  });

  test('the fetch option sends the attempts', async () => {
    const send = jest.fn(undiciFetch);
    const { fetch, url } = await setUp([busy, ok], {}, { fetch: send as never });
    expect(await read(fetch(url, put(Buffer.from('abc'))))).toBe('200 ok');
    expect(send.mock.contexts).toEqual([undefined, undefined]);
  });
});

describe('connections and signals', () => {
  // Too big for the socket's buffers: the server finishes only if the client reads it or disconnects.
  const heavy = status(503, {}, MEGABYTES as never);

  test('five calls, each failing with a large body, leave no connection held', async () => {
    const { fetch, url, requests } = await setUp(Array(5).fill([heavy, heavy, ok]).flat());
    for (let call = 0; call < 5; call++) expect(await read(fetch(url))).toBe('200 ok');
    expect(await Promise.all(requests.map(({ closed }) => closed))).toHaveLength(15);
  });

  test('an abort during the wait rejects, and frees the response', async () => {
    const controller = new AbortController();
    const { fetch, url, requests } = await setUp([heavy], { onRetry: () => controller.abort('stop') });
    await expect(fetch(new Request(url, { signal: controller.signal }))).rejects.toBe('stop');
    expect(await Promise.all(requests.map(({ closed }) => closed))).toHaveLength(1);
  });

  test.each([{}, { attemptTimeout: 60_000 }, { signal: new AbortController().signal }])(
    "the caller's signal aborts a stalled body, with %p",
    async (options) => {
      const { fetch, url } = await setUp([busy, stall], options);
      const controller = new AbortController();
      const text = (await fetch(url, { signal: controller.signal })).text();
      controller.abort();
      await expect(text).rejects.toMatchObject({ name: 'AbortError' });
    },
  );

  test("the runner's signal aborts a returned body, also under attemptTimeout", async () => {
    const controller = new AbortController();
    const { fetch, url } = await setUp([stall], { signal: controller.signal, attemptTimeout: 60_000 });
    const text = (await fetch(url)).text();
    controller.abort();
    await expect(text).rejects.toMatchObject({ name: 'AbortError' });
  });

  test('timeouts end with the headers', async () => {
    const slowBody = (response: import('node:http').ServerResponse) => {
      response.write('slow');
      setTimeout(() => response.end(), 600);
    };
    const { fetch, url } = await setUp([slowBody], { attemptTimeout: 400, totalTimeout: 500 });
    expect(await read(fetch(url))).toBe('200 slow');
  });

  test('a long-lived signal aborts a body after a collection, and keeps nothing once the bodies are gone', async () => {
    const { stdout } = await node(['--expose-gc', 'tests/http/long-lived-signal.mjs']);
    expect(JSON.parse(stdout)).toEqual({ whileReading: 1, read: 'AbortError', afterwards: 0 });
  });

  test("a hook's error shows no URL", async () => {
    const onRetry = jest.fn();
    const { fetch, url } = await setUp([busy, ok], { onRetry });
    await read(fetch(`${url}?api_key=hunter2`));
    expect(inspect(onRetry.mock.calls, { depth: 9 })).toMatch(/^(?![^]*hunter2)[^]*status 503/);
  });
});
