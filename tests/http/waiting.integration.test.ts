import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent } from 'undici';
import { createRetryingFetch, type HttpStatusError } from '../../src/http/index.js';
import {
  BackOffRunner,
  type BackoffStrategy,
  ConstantBackoffStrategy,
  type RunnerOptions,
} from '../../src/index.js';
import { reply } from '../support/http-server.cjs';
import { node } from '../support/subprocess.js';
import { read, serve, setUp, stops } from './set-up.js';

const { ok, status } = reply;
const HOUR = 3_600_000;
const POOL = 10;
const busy = (body: string) => status(503, { 'x-trace': 'abc' }, body);
const readText = (size: number) => randomBytes(size / 2).toString('hex');

function endless(response: ServerResponse) {
  const source = new Readable({ read: () => source.push(Buffer.alloc(1 << 16)) });
  source.pipe(response.writeHead(503));
}
const stalled = (response: ServerResponse) => response.writeHead(503).write('half');

/** Fills a pool with calls that wait an hour, gets a successful response through it, and then ends their waits. */
async function fillPool(failureReply: unknown, strategy: BackoffStrategy) {
  const handleRequest = (response: ServerResponse, request: { url: string }) => {
    const replies = { '/moved': status(302, { location: '/busy' }), '/busy': failureReply, '/healthy': ok };
    (replies[request.url as keyof typeof replies] as typeof ok)(response);
  };
  const { url } = await serve([handleRequest]);
  const dispatcher = new Agent({ connections: POOL });
  stops.push(() => dispatcher.destroy());
  const init = { dispatcher } as RequestInit;

  let failureCount = 0;
  const runner = new BackOffRunner(strategy, { retryIf: () => ++failureCount > 0 });
  const fetchWithRetry = createRetryingFetch(runner);
  const calls = Array.from({ length: POOL }, () => fetchWithRetry(`${url}moved`, init));
  while (failureCount < POOL) await sleep(5);

  const healthy = await read(fetchWithRetry(`${url}healthy`, init));
  runner.close();
  return { url, healthy, responses: await Promise.all(calls) };
}

const createHourDelayStrategy = () => new ConstantBackoffStrategy(HOUR, 2);

test.each([32_000, 300_000])('waiting frees the pool, and keeps a body of %d bytes whole', async (size) => {
  const body = readText(size);
  const { healthy, responses } = await fillPool(busy(body), createHourDelayStrategy());
  expect(healthy).toBe('200 ok');
  for (const response of responses) expect(await response.text()).toBe(body);
});

test('a strategy that waits on its own timer also frees the pool', async () => {
  const strategy: BackoffStrategy = {
    backOff: (_attempt, _error, context) => sleep(HOUR, undefined, context),
  };
  const { healthy } = await fillPool(busy(readText(300_000)), strategy);
  expect(healthy).toBe('200 ok');
});

test('the retained response and its clone have the properties that fetch set', async () => {
  const body = readText(300_000);
  const { url, responses } = await fillPool(busy(body), createHourDelayStrategy());
  for (const response of [responses[0]!.clone(), responses[0]!]) {
    expect(response).toBeInstanceOf(Response);
    expect(response).toMatchObject({
      url: `${url}busy`,
      redirected: true,
      type: 'basic',
      ok: false,
      status: 503,
      statusText: 'Service Unavailable',
    });
    expect(response.headers.get('x-trace')).toBe('abc');
    expect(await response.text()).toBe(body);
  }
});

test.each([
  ['huge', busy('x'.repeat(8 << 20))],
  ['endless', endless],
  ['stalled', stalled],
])('a body that is %s is discarded, and reading it fails', async (_name, failureReply) => {
  const { url, requests } = await serve([failureReply]);
  const runner = new BackOffRunner(createHourDelayStrategy());
  const call = createRetryingFetch(runner)(url);
  while (!requests.length) await sleep(5);
  await requests[0]!.closed;
  runner.close();
  const response = await call;
  expect(response.status).toBe(503);
  await expect(response.text()).rejects.toThrow('too long or too slow');
});

test.each([
  ['a 503', 503, {}],
  ['a 429 that is searched for an exhausted quota', 429, { 'content-type': 'application/json' }],
])('the huge body of %s is complete on the last attempt', async (_name, code, headers) => {
  const body = readText(4 << 20);
  const { fetch, url } = await setUp([status(code, headers, body)]);
  const response = await fetch(url);
  await sleep(50);
  expect((await response.text()) === body).toBe(true);
});

test('a slow hook can still read a clone', async () => {
  const bodies: string[] = [];
  const onRetry: RunnerOptions['onRetry'] = async ({ error }) => {
    const { response } = error as HttpStatusError;
    await sleep(50);
    bodies.push(await response.clone().text());
  };
  const { fetch, url } = await setUp([busy('later'), ok], { onRetry });
  expect(await read(fetch(url))).toBe('200 ok');
  expect(bodies).toEqual(['later']);
});

test('a retained body survives garbage collection, and an abort causes no unhandled rejection', async () => {
  const { stdout } = await node(['--expose-gc', 'tests/http/kept-body.mjs']);
  expect(JSON.parse(stdout)).toEqual({ plain: 300_000, cloned: 300_000, aborted: 'AbortError' });
});
