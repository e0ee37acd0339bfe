import { BudgetRefusedError, RetryBudget } from '../../src/index.js';
import { reply } from '../support/http-server.cjs';
import { read, serve, setUp } from './set-up.js';

const { ok, status, reset } = reply;
const POST = { method: 'POST', body: 'pay' };
const breaker = () => new RetryBudget({ maxWait: 0 });

/** Enough consecutive calls for a budget to detect an outage. */
async function callRepeatedly(call: () => Promise<Response>) {
  for (let count = 0; count < 50; count++) await read(call()).catch(() => {});
}

test.each([
  ['503', status(503)],
  ['reset', reset],
])('a POST that is sent once reports its %s, and only its own origin is rejected', async (_name, failure) => {
  const budget = breaker();
  const { fetch, url } = await setUp([failure], { budget });
  await callRepeatedly(() => fetch(`${url}orders?page=1`, POST));

  expect(budget.status(new URL(url).origin).state).toBe('down');
  // Some of these may be sent as probes.
  const calls = await Promise.allSettled(Array.from({ length: 20 }, () => fetch(new Request(`${url}users`))));
  expect(calls).toContainEqual({ status: 'rejected', reason: expect.any(BudgetRefusedError) });
  expect(await read(fetch((await serve([ok])).url))).toBe('200 ok');
});

test('a 503 counts towards an outage even if statuses omits it', async () => {
  const budget = breaker();
  const { fetch, url } = await setUp([status(503)], { budget }, { statuses: [418] });
  await callRepeatedly(() => fetch(url));
  expect(budget.status(new URL(url).origin).state).toBe('down');
});

test('a call whose retry the budget rejects returns its response', async () => {
  const { fetch, url, requests } = await setUp([status(503)], { budget: breaker() });
  const calls = await Promise.all(Array.from({ length: 50 }, () => read(fetch(url))));
  expect(new Set(calls)).toEqual(new Set(['503 status 503']));
  expect(requests.length).toBeLessThan(50 * 3);
});

test('a 404 does not count towards an outage', async () => {
  const { fetch, url, requests } = await setUp([status(404)], { budget: breaker() });
  await callRepeatedly(() => fetch(url));
  expect(requests).toHaveLength(50);
});

test("the runner's own key replaces the origin", async () => {
  const budget = breaker();
  const { fetch, url } = await setUp([status(503)], { budget, budgetKey: 'tenant' });
  await callRepeatedly(() => fetch(url));
  expect(budget.status('tenant').state).toBe('down');
  expect(budget.status(new URL(url).origin).state).toBe('healthy');
});

test("a relative URL has the origin of the browser's page", async () => {
  const { url } = await serve([status(503)]);
  const budget = breaker();
  const send: typeof globalThis.fetch = (path, init) => globalThis.fetch(new URL(path as string, url), init);
  const { fetch } = await setUp([], { budget }, { fetch: send });
  Reflect.set(globalThis, 'location', { href: `${url}shop/` });
  await callRepeatedly(() => fetch('/orders'));
  Reflect.deleteProperty(globalThis, 'location');
  expect(budget.status(new URL(url).origin).state).toBe('down');
});

test('a malformed URL is reported by fetch', async () => {
  const { fetch } = await setUp([], { budget: breaker() });
  await expect(fetch('http://')).rejects.toThrow('Failed to parse URL');
});
