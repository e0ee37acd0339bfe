// Real clients and real rate-limiting middleware, on loopback.
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import Anthropic from '@anthropic-ai/sdk';
import { Controller, Get, UseGuards } from '@nestjs/common';
import { ThrottlerGuard, ThrottlerModule } from '@nestjs/throttler';
import { Octokit } from '@octokit/core';
import axios from 'axios';
import express from 'express';
import { rateLimit } from 'express-rate-limit';
import got from 'got';
import OpenAI from 'openai';
import { configFromEnv, createRunner } from '../../src/config/index.js';
import { createRetryingFetch } from '../../src/http/index.js';
import { BackOffRunner } from '../../src/index.js';
import { BackoffModule } from '../../src/nestjs/index.js';
import { reply, startServer } from '../support/http-server.cjs';
import { boot } from '../support/nest.js';

/** There are no retries, so any 429 fails the test. With one call in flight, machine load can't reorder them. */
const createHeaderRunner = () =>
  createRunner({ maxAttempts: 1, budget: { rateLimitHeaders: true, maxConcurrent: 1 } });
const JSON_TYPE = { 'content-type': 'application/json' };
const CLIENT_OPTIONS = { apiKey: 'dummy', maxRetries: 0 };
const REQUEST = { model: 'dummy', messages: [], max_tokens: 1 };

const cleanups: (() => unknown)[] = [];
afterEach(() => Promise.all(cleanups.splice(0).map((cleanUp) => cleanUp())));

async function serveReply(respond: (response: ServerResponse) => unknown) {
  const server = await startServer([respond]);
  cleanups.push(server.stop);
  return server;
}

async function expectNoThrottling(url: string) {
  const retryingFetch = createRetryingFetch(createHeaderRunner());
  const responses = await Promise.all(Array.from({ length: 7 }, () => retryingFetch(url)));
  expect(responses.map(({ status }) => status)).toEqual(Array(7).fill(200));
}

test('the openai client meets no 429 from a token bucket', async () => {
  const [capacity, tokensPerMs, weight] = [1_000, 1, 200];
  let [tokenCount, updatedAt] = [capacity, performance.now()];
  const server = await serveReply((response) => {
    const now = performance.now();
    tokenCount = Math.min(capacity, tokenCount + (now - updatedAt) * tokensPerMs);
    updatedAt = now;
    const isAllowed = tokenCount >= weight;
    if (isAllowed) tokenCount -= weight;
    const headers = {
      ...JSON_TYPE,
      'x-ratelimit-limit-tokens': capacity,
      'x-ratelimit-remaining-tokens': Math.floor(tokenCount),
      'x-ratelimit-reset-tokens': `${Math.ceil((capacity - tokenCount) / tokensPerMs)}ms`,
    };
    response.writeHead(isAllowed ? 200 : 429, headers).end('{}');
  });
  const openai = new OpenAI({ ...CLIENT_OPTIONS, baseURL: server.url });
  const runner = createHeaderRunner();
  // The weight is an overestimate, which absorbs the transit time on a loaded machine.
  const createCompletion = () =>
    runner.run(() => openai.chat.completions.create(REQUEST).withResponse(), { weight: 3 * weight });
  await Promise.all(Array.from({ length: 12 }, createCompletion));
  expect(server.requests).toHaveLength(12);
});

test.each([false, 'draft-6', 'draft-7', 'draft-8'] as const)(
  'the retrying fetch meets no 429 from express-rate-limit with standardHeaders: %p',
  async (standardHeaders) => {
    const server = express()
      .use(rateLimit({ windowMs: 1_000, limit: 4, standardHeaders, legacyHeaders: !standardHeaders }))
      .use((_, response) => void response.end())
      .listen(0, '127.0.0.1');
    cleanups.push(() => server.close().closeAllConnections());
    await once(server, 'listening');
    await expectNoThrottling(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  },
);

test.each(['default', 'short'])(
  'the retrying fetch meets no 429 from the Nest throttler %p',
  async (name) => {
    @Controller()
    @UseGuards(ThrottlerGuard)
    class ThrottledController {
      @Get()
      getNothing() {}
    }
    const { url } = await boot({
      imports: [ThrottlerModule.forRoot([{ name, ttl: 1_000, limit: 4 }])],
      controllers: [ThrottledController],
    });
    await expectNoThrottling(url);
  },
);

const WINDOW = { 'x-ratelimit-remaining': '7', 'x-ratelimit-reset': '600' };

test.each<[string, (url: string) => PromiseLike<unknown>]>([
  ['fetch', (url) => fetch(url)],
  ['axios', (url) => axios.get(url, { proxy: false })],
  ['got', (url) => got(url)],
  ['Octokit', (url) => new Octokit({ baseUrl: url.slice(0, -1) }).request('GET /')],
  [
    'Anthropic',
    (url) => new Anthropic({ ...CLIENT_OPTIONS, baseURL: url }).messages.create(REQUEST).withResponse(),
  ],
])('the result of %s is read', async (_, sendRequest) => {
  const { url } = await serveReply(reply.status(200, { ...JSON_TYPE, ...WINDOW }, '{}'));
  const runner = createHeaderRunner();
  await runner.run(() => sendRequest(url));
  expect(runner.budget!.status().remaining).toEqual({ requests: 7 });
});

test('the variable enables the option in BackoffModule', async () => {
  const { url } = await serveReply(reply.status(200, WINDOW));
  const config = configFromEnv({ BACKOFF_BUDGET_RATE_LIMIT_HEADERS: 'true' });
  const { app } = await boot({ imports: [BackoffModule.register(config)] });
  const runner = app.get(BackOffRunner);
  await runner.run(() => fetch(url));
  expect(runner.budget!.status().remaining).toEqual({ requests: 7 });
});
