import { BackOffRunner, NoWaitingBackoffStrategy, RetryBudget } from 'backoff-runner';
import { reply, startServer } from '../support/http-server.cjs';
import { findSnippet, runSnippet } from './run-snippet.js';

afterEach(() => jest.useRealTimers());

describe('a new token between attempts', () => {
  const recipe = findSnippet('function getOrders');

  async function setUp(getStatus: (token: number, call: number) => number, options = {}, code = recipe) {
    const counts = { tokens: 0, calls: 0 };
    const getOrders = await runSnippet(code, 'getOrders', {
      runner: new BackOffRunner(new NoWaitingBackoffStrategy(5), options),
      fetchToken: async () => ++counts.tokens,
      isUnauthorized: ({ status }: { status: number }) => status === 401,
      async loadOrders(token: number) {
        const status = getStatus(token, ++counts.calls);
        if (status !== 200) throw Object.assign(new Error('Failed'), { status });
        return token;
      },
    });
    return { getOrders, counts };
  }

  test.each([
    ['with `budget: false` on the login, every call is served', recipe, Array(20).fill(2)],
    ['without `budget: false`, every call hangs', recipe.replace('budget: false', ''), []],
  ])('under maxConcurrent, %s', async (_title, code, expectedResults) => {
    jest.useFakeTimers();
    const budget = new RetryBudget({ maxConcurrent: 2 });
    const { getOrders } = await setUp((token) => (token === 1 ? 401 : 200), { budget }, code);
    const results: number[] = [];
    for (let call = 0; call < 20; call++) getOrders().then((token: number) => results.push(token));
    await jest.advanceTimersByTimeAsync(30_000);
    expect(results).toEqual(expectedResults);
  });

  test('calls that fail together share one renewal', async () => {
    const { getOrders, counts } = await setUp((token) => (token === 1 ? 401 : 200));
    expect(await Promise.all(Array.from({ length: 20 }, getOrders))).toEqual(Array(20).fill(2));
    expect(counts.tokens).toBe(2);
  });

  test('a 401 that follows another failure also renews the token', async () => {
    const { getOrders } = await setUp((_token, call) => [503, 401, 200][call - 1]!);
    expect(await getOrders()).toBe(2);
  });

  test('a second 401 is not retried', async () => {
    const { getOrders, counts } = await setUp(() => 401);
    await expect(getOrders()).rejects.toMatchObject({ status: 401 });
    expect(counts.calls).toBe(2);
  });
});

test('plain fetch inside a run retries a status, and honours its retry-after delay', async () => {
  const server = await startServer([
    reply.status(503, { 'retry-after-ms': '30' }),
    reply.status(200, {}, '[1]'),
  ]);
  const delays: number[] = [];
  const rates = runSnippet(findSnippet('throw new HttpStatusError'), 'rates', {
    runner: new BackOffRunner(new NoWaitingBackoffStrategy(2), {
      onRetry: ({ delay }) => delays.push(delay),
    }),
    fetch: (_url: string, init: RequestInit) => fetch(server.url, init),
  });
  expect(await rates.finally(() => server.stop())).toEqual([1]);
  expect(delays[0]).toBeGreaterThanOrEqual(30);
});

test('the hedge serves every caller from the healthy replica, with one call each to the dead one', async () => {
  const dead = await startServer([reply.status(503)]);
  const healthy = await startServer([reply.status(200, {}, '{"eur":1}')]);
  const fetchFromLoopback = (url: string, init: RequestInit) =>
    fetch(url.includes('//eu.') ? dead.url : healthy.url, init);
  try {
    for (let call = 0; call < 3; call++)
      expect(await runSnippet(findSnippet('new Hedge'), 'rates', { fetch: fetchFromLoopback })).toEqual({
        eur: 1,
      });
    expect(dead.requests).toHaveLength(3);
  } finally {
    await Promise.all([dead.stop(), healthy.stop()]);
  }
});
