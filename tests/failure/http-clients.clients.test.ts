import { createServer } from 'node:http';
import { isTransientError } from '../../src/http/index.js';
import { AttemptsExhaustedError } from '../../src/index.js';
import { freePort, reply } from '../support/http-server.cjs';
import { type Answer, FINAL, json, nowhere, RETRIED, TRANSIENT, useClients, waiting } from './real/driver.js';
import { HTTP2_FAILURES, type Http2Answer, listen, withHttp2 } from './real/tls.js';

const { call, meet } = useClients('http-clients.mjs');

const SHOW_THEIR_REQUEST = ['axios', 'axios with fetch', 'HttpService', 'ky', 'got'];

const cutChunkedBody =
  (connection: string): Answer =>
  (response) =>
    response.writeHead(200, { connection }).write('half', () => response.socket!.end());

describe.each(['fetch', 'node:http', 'undici', ...SHOW_THEIR_REQUEST])('%s', (client) => {
  const passing = { ...TRANSIENT, safe: SHOW_THEIR_REQUEST.includes(client) };

  test('a refused connection is transient', async () => {
    expect(await call(client, await nowhere())).toMatchObject(passing);
  });

  test.each([
    ['a reset', reply.reset, {}],
    ['a closed connection', reply.close, {}],
    ['a body that is cut short', reply.cut, {}],
    ['a chunked body that is cut short', cutChunkedBody('keep-alive'), {}],
    ['the same on a connection that is not kept alive', cutChunkedBody('close'), {}],
    ["the client's timeout", reply.hang, { timeout: 30 }],
    ['AbortSignal.timeout', reply.hang, { abort: 'timeout' }],
  ])('%s is transient', async (_failure, answer, options) => {
    const { abort } = options as { abort?: string };
    // ky passes a signal's reason on as it is.
    const safe = passing.safe && !(client === 'ky' && abort);
    expect(await meet(client, answer, options)).toMatchObject({ ...passing, safe });
  });

  test('a cancellation is not retried', async () => {
    expect(await meet(client, reply.hang, { abort: 'cancel' })).toMatchObject({ ...FINAL, safe: false });
  });

  test('a bad URL is not transient', async () => {
    expect(await call(client, 'http://')).toMatchObject({ failed: true, transient: false, safe: false });
  });

  test('a POST that was reset is not safe', async () => {
    expect(await meet(client, reply.reset, { method: 'POST' })).toMatchObject({ ...TRANSIENT, safe: false });
  });
});

describe.each(SHOW_THEIR_REQUEST)('a status from %s', (client) => {
  const serverClock = { date: 'Wed, 01 Jan 2020 00:00:00 GMT' };
  const spent = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1577836830', ...serverClock };

  test.each([
    [400, {}, FINAL],
    [401, {}, FINAL],
    [403, { ...spent, 'x-ratelimit-remaining': '12' }, FINAL],
    [403, spent, waiting(30_000)],
    [404, {}, RETRIED],
    [429, { 'retry-after': '30' }, waiting(30_000)],
    [429, { 'retry-after-ms': '1500' }, waiting(1_500)],
    [429, spent, waiting(30_000)],
    [503, { 'retry-after': 'Wed, 01 Jan 2020 00:00:30 GMT', ...serverClock }, waiting(30_000)],
    [503, { 'retry-after': ['30', '30'] }, waiting(30_000)],
    [503, { 'x-should-retry': 'false' }, FINAL],
    [529, {}, TRANSIENT],
  ])('%d with %j', async (status, headers, expected) => {
    const reading = await meet(client, reply.status(status, headers));
    expect(reading).toMatchObject({ ...expected, safe: expected.transient });
  });

  test.each([
    [401, 1],
    [503, 2],
  ])('under the default rule and two attempts, a %d is requested %d times', async (status, sent) => {
    expect((await meet(client, reply.status(status))).requests).toHaveLength(sent);
  });

  test.each([
    ['no key', {}, 1],
    ['a key', { 'Idempotency-Key': 'order-1' }, 2],
    ['a key of undefined', { 'Idempotency-Key': undefined }, 1],
    ['a key of "undefined"', { 'Idempotency-Key': `${undefined}` }, 1],
  ])('isSafeToRetry, for a POST with %s', async (_key, headers, sent) => {
    const { requests } = await meet(client, reply.status(503), { method: 'POST', headers, onlyIfSafe: true });
    expect(requests).toHaveLength(sent);
  });

  test('isSafeToRetry spares a POST that succeeded, though the GET after its 303 fails', async () => {
    const answers = [reply.status(303, { location: '/receipt' }), reply.status(429)];
    const { requests } = await meet(client, answers, { method: 'POST', body: 'text', onlyIfSafe: true });
    expect(requests.map(({ method }) => method)).toEqual(['POST', 'GET']);
  });
});

test.each(['axios', 'ky'])('%s: a key of null is no key', async (client) => {
  const options = { method: 'POST', headers: { 'Idempotency-Key': null }, onlyIfSafe: true };
  expect((await meet(client, reply.status(503), options)).requests).toHaveLength(1);
});

test.each(['axios', 'ky', 'got with JSON'])(
  '%s: an exhausted quota is read from the body',
  async (client) => {
    expect(await meet(client, json(429, { error: { code: 'insufficient_quota' } }))).toMatchObject(FINAL);
  },
);

describe.each([
  ['a 503', 'the default rule', reply.status(503), {}],
  ['a 503', 'isSafeToRetry', reply.status(503), { onlyIfSafe: true }],
  ['a reset', 'the default rule', reply.reset, {}],
  ['a reset', 'isSafeToRetry', reply.reset, { onlyIfSafe: true }],
  ['a timeout', 'the default rule', reply.hang, { timeout: 250 }],
])('a PUT gets %s under %s', (_failure, _rule, failure, settings) => {
  async function uploads(client: string, body: string | undefined, options = {}) {
    const { requests } = await meet(client, [failure, reply.ok], {
      method: 'PUT',
      body,
      ...settings,
      ...options,
    });
    return requests.map((request) => String(request.body));
  }
  const WHOLE = expect.stringContaining('payload');

  test.each([
    ['axios', 'Node stream'],
    ['axios', 'form-data'],
    ['axios with fetch', 'web stream'],
    ['HttpService', 'Node stream'],
    ['got', 'Node stream'],
    ['got', 'generator'],
    ['ky', 'web stream'],
    ['ky', 'generator'],
    ['gaxios', 'Node stream'],
    ['octokit', 'generator'],
  ])('%s sends a %s once', async (client, body) => {
    expect(await uploads(client, body)).toEqual([WHOLE]);
  });

  test('ky sends a generator once, though its content type is JSON', async () => {
    const headers = { 'content-type': 'application/json' };
    expect(await uploads('ky', 'generator', { headers })).toEqual([WHOLE]);
  });

  test('ky sends JSON again', async () => {
    expect(await uploads('ky', undefined, { json: { file: 'payload' } })).toEqual([WHOLE, WHOLE]);
  });

  describe.each(SHOW_THEIR_REQUEST)('%s', (client) => {
    test.each(['text', 'bytes', 'FormData'])('sends %s again', async (body) => {
      expect(await uploads(client, body)).toEqual([WHOLE, WHOLE]);
    });
  });
});

describe.each(['fetch by proxy', 'undici by proxy', 'axios by proxy'])('%s', (client) => {
  test.each([
    [503, TRANSIENT],
    [407, FINAL],
  ])('the proxy answers CONNECT with %d', async (status, expected) => {
    const proxy = createServer().on('connect', (_request, socket) => {
      socket.end(`HTTP/1.1 ${status} No\r\ncontent-length: 0\r\n\r\n`);
    });
    const options = { proxy: `http://${await listen(proxy)}` };
    const reading = await call(client, `https://127.0.0.1:${await freePort()}/`, options);
    proxy.close();
    expect(reading).toMatchObject(expected);
  });
});

test('a host whose every address refuses is transient', async () => {
  expect(await call('fetch, two addresses', `http://localhost:${await freePort()}/`)).toMatchObject(
    TRANSIENT,
  );
});

describe('over TLS', () => {
  const meetHttp2 = (client: string, answer: Http2Answer) =>
    withHttp2(answer, (url, ca) => call(client, url, { ca }));

  describe.each(['node:http2', 'fetch over HTTP/2', 'axios over HTTP/2', 'got over HTTP/2'])(
    '%s',
    (client) => {
      test.each(HTTP2_FAILURES)('%s is transient', async (_failure, answer) => {
        expect(await meetHttp2(client, answer)).toMatchObject(TRANSIENT);
      });
    },
  );

  // node:http2 and axios raise no error for this.
  test.each(['fetch over HTTP/2', 'got over HTTP/2'])(
    '%s: a session that closes is transient',
    async (client) => {
      const reading = await meetHttp2(client, (_stream, socket) => socket.destroy());
      expect(reading).toMatchObject(TRANSIENT);
    },
  );

  test.each(['fetch', 'node:http2', ...SHOW_THEIR_REQUEST])(
    '%s: a bad certificate is not transient',
    async (client) => {
      expect(
        await withHttp2(
          (stream) => stream.end(),
          (url) => call(client, url),
        ),
      ).toMatchObject(RETRIED);
    },
  );
});

test("Node's own error is understood inside jest, where it is no instance of Error, and when wrapped", async () => {
  const error = await fetch(await nowhere()).catch((thrown) => thrown);
  expect(error).not.toBeInstanceOf(Error);
  expect(isTransientError(error)).toBe(true);
  expect(isTransientError(new AttemptsExhaustedError(1, error))).toBe(true);
});
