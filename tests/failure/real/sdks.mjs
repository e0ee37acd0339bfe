import { promisify } from 'node:util';
import { createOpenAI } from '@ai-sdk/openai';
import Anthropic, { RetryableError } from '@anthropic-ai/sdk';
import { DynamoDBClient, ListTablesCommand, TransactWriteItemsCommand } from '@aws-sdk/client-dynamodb';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { GoogleGenAI } from '@google/genai';
import grpc from '@grpc/grpc-js';
import { Octokit } from '@octokit/core';
import { generateText, streamText } from 'ai';
import { GraphQLClient } from 'graphql-request';
import { Octokit as OctokitWithPlugins } from 'octokit';
import OpenAI from 'openai';
import Stripe from 'stripe';
import { serve } from './serve.mjs';

const PROMPT = { model: 'dummy', max_tokens: 1, messages: [{ role: 'user', content: 'Hello' }] };

/** What a gRPC server may publish, and the client would obey. */
const RETRYING_SERVICE = {
  methodConfig: [
    {
      name: [{ service: 'Test' }],
      retryPolicy: {
        maxAttempts: 3,
        initialBackoff: '0.01s',
        maxBackoff: '0.01s',
        backoffMultiplier: 1,
        retryableStatusCodes: ['UNAVAILABLE'],
      },
    },
  ],
};

const forModels = (baseURL, { timeout }) => ({ baseURL, apiKey: 'dummy', maxRetries: 0, timeout });

const forAws = (endpoint, { timeout }) => ({
  endpoint,
  region: 'us-east-1',
  credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
  maxAttempts: 1,
  requestHandler: { requestTimeout: timeout, throwOnRequestTimeout: true },
});

const octokit = (url) => new Octokit({ baseUrl: new URL(url).origin, auth: 'dummy' });

const createGenai = (baseUrl, timeout) =>
  new GoogleGenAI({ apiKey: 'dummy', httpOptions: { baseUrl, timeout } });

const startAiStream = (baseURL) =>
  streamText({
    model: createOpenAI({ baseURL, apiKey: 'dummy' }).chat('dummy'),
    prompt: 'Hello',
    maxRetries: 0,
    onError() {},
  });

async function drain(stream) {
  for await (const event of await stream) void event;
}

const CLIENTS = {
  openai: (url, options) =>
    new OpenAI(forModels(url, options)).chat.completions.create(PROMPT, { signal: options.signal }),
  'openai stream': (url, options) =>
    drain(new OpenAI(forModels(url, options)).chat.completions.create({ ...PROMPT, stream: true })),
  anthropic: (url, options) =>
    new Anthropic(forModels(url, options)).messages.create(PROMPT, { signal: options.signal }),
  'anthropic stream': (url, options) =>
    drain(new Anthropic(forModels(url, options)).messages.create({ ...PROMPT, stream: true })),
  'anthropic middleware'(url, options) {
    const middleware = [() => Promise.reject(new RetryableError())];
    return new Anthropic({ ...forModels(url, options), middleware }).messages.create(PROMPT);
  },
  ai: (baseURL, { signal, timeout, maxRetries = 0 }) =>
    generateText({
      model: createOpenAI({ baseURL, apiKey: 'dummy' }).chat('dummy'),
      prompt: 'Hello',
      abortSignal: signal,
      timeout,
      maxRetries,
    }),
  'ai stream text': (url) => startAiStream(url).text,
  async 'ai full stream'(url) {
    for await (const part of startAiStream(url).fullStream) if (part.type === 'error') throw part.error;
  },
  genai: (url, { timeout }) =>
    createGenai(url, timeout).models.generateContent({ model: 'dummy', contents: 'Hello' }),
  'genai interactions': (url, { maxRetries }) =>
    createGenai(url).interactions.create({ model: 'dummy', input: 'Hello' }, { maxRetries }),
  'dynamodb transaction': (url, options) =>
    new DynamoDBClient(forAws(url, options)).send(
      new TransactWriteItemsCommand({ TransactItems: [], ClientRequestToken: options.token }),
    ),
  'octokit with plugins': (url) =>
    new OctokitWithPlugins({
      baseUrl: new URL(url).origin,
      auth: 'dummy',
      retry: { enabled: false },
      throttle: { enabled: false },
    }).request('GET /user'),
  s3: (url, options) =>
    new S3Client({ ...forAws(url, options), forcePathStyle: true }).send(
      new GetObjectCommand({ Bucket: 'dummy', Key: 'dummy' }),
      { abortSignal: options.signal },
    ),
  dynamodb: (url, options) =>
    new DynamoDBClient(forAws(url, options)).send(new ListTablesCommand(), { abortSignal: options.signal }),
  stripe(url, { timeout, idempotencyKey }) {
    const { hostname: host, port } = new URL(url);
    const options = { host, port, protocol: 'http', timeout, maxNetworkRetries: 0, telemetry: false };
    return new Stripe('sk_test_dummy', options).customers.create({}, idempotencyKey && { idempotencyKey });
  },
  octokit: (url, { signal, timeout, method = 'GET' }) =>
    octokit(url).request(`${method} /user`, {
      request: { signal: timeout ? AbortSignal.timeout(timeout) : signal },
    }),
  'octokit graphql': (url) => octokit(url).graphql('{ viewer { login } }'),
  'graphql-request': (url, { signal, timeout }) =>
    new GraphQLClient(url).request({
      document: '{ user }',
      signal: timeout ? AbortSignal.timeout(timeout) : signal,
    }),
  grpc(address, { signal, timeout = 30_000, maxBytes = 1_000 }) {
    const client = new grpc.Client(address, grpc.credentials.createInsecure(), {
      'grpc.service_config': JSON.stringify(RETRYING_SERVICE),
      'grpc.enable_retries': 0,
      'grpc.max_receive_message_length': maxBytes,
    });
    const asIs = (bytes) => bytes;
    const send = promisify((done) => {
      const deadline = Date.now() + timeout;
      const call = client.makeUnaryRequest('/Test/Call', asIs, asIs, Buffer.of(), { deadline }, done);
      signal?.addEventListener('abort', () => call.cancel());
    });
    return send().finally(() => client.close());
  },
};

serve(CLIENTS);
