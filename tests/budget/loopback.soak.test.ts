// Real time and real sockets. Each scenario is run with and without a budget, and the margins allow for a busy machine.
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import OpenAI from 'openai';
import { BackOffRunner, ExponentialBackoffStrategy, RetryBudget } from '../../src/index.js';
import { times } from './scenario.js';

async function withServer<T>(listener: RequestListener, use: (url: string) => Promise<T>) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    return await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  } finally {
    server.closeAllConnections();
    server.close();
  }
}

async function tally(runs: Promise<unknown>[]) {
  return (await Promise.allSettled(runs)).filter(({ status }) => status === 'fulfilled').length;
}

/** 30 calls a second on four workers that can do 40. They stall for 3 s, and still do the work of calls that timed out. */
function collapse(budget: RetryBudget | false) {
  const start = performance.now();
  const freeAt = times(4, () => 0);
  const work: RequestListener = (_, response) => {
    const now = performance.now() - start;
    const worker = freeAt.indexOf(Math.min(...freeAt));
    const due = Math.max(now, freeAt[worker]!);
    freeAt[worker] = (due < 2_000 ? due : Math.max(due, 5_000)) + 100;
    setTimeout(() => response.end(), freeAt[worker] - now).unref();
  };
  return withServer(work, async (url) => {
    let failedCalls = 0;
    const runner = new BackOffRunner(new ExponentialBackoffStrategy(100, 5), {
      budget,
      attemptTimeout: 1_000,
      onRetry: () => failedCalls++,
    });
    const runs = times(450, async (caller) => {
      await sleep((caller * 1_000) / 30);
      await runner.run(async ({ signal }) => (await fetch(url, { signal })).text());
    });
    return { served: await tally(runs), failedCalls };
  });
}

test('a service that collapses under back-off alone comes back with a budget', async () => {
  const alone = await collapse(false);
  const budgeted = await collapse(new RetryBudget());
  expect(alone.served).toBeLessThan(225);
  expect(budgeted.served).toBe(450);
  expect(budgeted.failedCalls).toBeLessThan(alone.failedCalls / 4);
}, 180_000);

/** 400 completions at once, on a limit of 40 a second. */
function batch(budget: RetryBudget | false) {
  let tokens = 10;
  let filledAt = performance.now();
  let refusals = 0;
  const complete: RequestListener = (_, response) => {
    const now = performance.now();
    tokens = Math.min(10, tokens + (now - filledAt) * 0.04);
    filledAt = now;
    response.setHeader('content-type', 'application/json');
    if (tokens < 1) {
      refusals++;
      response.writeHead(429).end('{"error":{"code":"rate_limit_exceeded","message":"Slow down"}}');
    } else {
      tokens--;
      setTimeout(() => response.end('{"choices":[]}'), 100);
    }
  };
  return withServer(complete, async (baseURL) => {
    const openai = new OpenAI({ apiKey: 'dummy', baseURL, maxRetries: 0 });
    const runner = new BackOffRunner(new ExponentialBackoffStrategy(100, 6), { budget });
    const ask = () => openai.chat.completions.create({ model: 'dummy', messages: [] });
    return { served: await tally(times(400, () => runner.run(ask))), refusals };
  });
}

test('a rate-limited batch through the openai client is served in full, with far fewer rejections', async () => {
  const alone = await batch(false);
  const budgeted = await batch(new RetryBudget());
  expect(alone.served).toBeLessThan(400);
  expect(budgeted.served).toBe(400);
  expect(budgeted.refusals).toBeLessThan(alone.refusals / 2);
}, 180_000);
