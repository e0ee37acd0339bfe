import { setImmediate as tick } from 'node:timers/promises';
import { reply } from '../support/http-server.cjs';
import { read, setUp, stops } from './set-up.js';

type Fetch = typeof fetch;

const { ok, status } = reply;
const nativeFetch = globalThis.fetch;
afterEach(() => (globalThis.fetch = nativeFetch));

type Tracers = Record<string, (inner: Fetch) => Fetch>;

const KEEPING_INIT: Tracers = {
  'passes its arguments on': (inner) => (input, init) => inner(input, init),
  'spreads init, later': (inner) => async (input, init) => {
    await tick();
    return inner(input, { ...init, headers: new Headers(init?.headers) });
  },
  'works off a queue': (inner) => {
    const queue: (() => void)[] = [];
    const timer = setInterval(() => queue.splice(0).forEach((job) => job()), 1);
    stops.push(() => clearInterval(timer));
    return (input, init) => new Promise((resolve) => queue.push(() => resolve(inner(input, init))));
  },
};

const DROPPING_INIT: Tracers = {
  'rebuilds init, later': (inner) => async (input, init) => {
    await tick();
    return inner(input, { method: init?.method ?? 'GET', headers: [...new Headers(init?.headers)] });
  },
  'makes a Request': (inner) => (input, init) => inner(new Request(input, init)),
  'makes a Request with a longer query, later': (inner) => async (input, init) => {
    await tick();
    const request = new Request(input, init);
    const url = new URL(request.url);
    url.searchParams.append('trace', '1');
    return inner(new Request(url, request));
  },
};

describe.each([
  ['with', { ...KEEPING_INIT, ...DROPPING_INIT }],
  ['without', KEEPING_INIT],
])('%s async context', (context, tracers) => {
  beforeEach(() => {
    if (context === 'without') jest.spyOn(process, 'getBuiltinModule').mockReturnValue(undefined);
  });

  test.each(Object.entries(tracers))('as the global fetch, inside a tracer that %s', async (_name, trace) => {
    const { fetch: retrying, url, requests } = await setUp([status(503)]);
    globalThis.fetch = trace(trace(retrying));

    await Promise.all([read(fetch(url)), read(fetch(url)), read(fetch(url))]);
    expect(requests.length).toBe(9);
    expect(await read(fetch(url))).toBe('503 status 503');
    expect(await read(retrying(url))).toBe('503 status 503');
    expect(requests.length).toBe(9 + 6);

    globalThis.fetch = async () => new Response('mocked');
    expect(await read(retrying(url))).toBe('200 mocked');
  });

  test('calls that overlap in a later mock are each retried through it', async () => {
    const { fetch: retrying, url, requests } = await setUp([ok]);
    const mock = jest.fn(async () => new Response(await tick('mocked'), { status: 503 }));
    globalThis.fetch = mock;
    const results = await Promise.all([read(retrying(url)), read(retrying(url))]);
    expect(results).toEqual(['503 mocked', '503 mocked']);
    expect(mock).toHaveBeenCalledTimes(6);
    expect(requests).toEqual([]);
  });
});

test('with the fetch option, a later tracer sees each call once', async () => {
  const { fetch: retrying, url } = await setUp([status(503), ok], {}, { fetch });
  const tracer = jest.fn<Promise<Response>, Parameters<Fetch>>((...args) => retrying(new Request(...args)));
  globalThis.fetch = tracer;
  expect(await read(fetch(url))).toBe('200 ok');
  expect(tracer).toHaveBeenCalledTimes(1);
});

test('as the global fetch, it sends with the one that it replaced', async () => {
  const { fetch: retrying, url } = await setUp([status(503), ok]);
  globalThis.fetch = retrying;
  expect(await read(fetch(url))).toBe('200 ok');
});

test('a call that a wrapper starts after an attempt has ended is retried', async () => {
  const { fetch: retrying, url } = await setUp([ok, status(503), ok]);
  let report: Promise<string> | undefined;
  globalThis.fetch = (input, init) => {
    const call = nativeFetch(input, init);
    report ??= call.then(() => tick()).then(() => read(retrying(url)));
    return call;
  };
  await read(retrying(url));
  expect(await report).toBe('200 ok');
});

describe('under a fetch that memoises a GET with no signal, as Next.js does', () => {
  function installMemo() {
    const memo = new Map<unknown, Promise<Response>>();
    globalThis.fetch = async (input, init) => {
      if (init?.signal) return nativeFetch(input, init);
      if (!memo.has(input)) memo.set(input, nativeFetch(input, init));
      return (await memo.get(input)!).clone();
    };
  }

  test('every retry reaches the server', async () => {
    installMemo();
    const { fetch, url } = await setUp([status(503), status(503), ok]);
    expect(await read(fetch(url))).toBe('200 ok');
  });

  test('first attempts are still shared', async () => {
    installMemo();
    const { fetch, url, requests } = await setUp([ok]);
    await Promise.all([read(fetch(url)), read(fetch(url))]);
    expect(requests).toHaveLength(1);
  });
});
