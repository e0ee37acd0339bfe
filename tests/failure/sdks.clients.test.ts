import { promisify } from 'node:util';
import { Metadata, type sendUnaryData, Server, ServerCredentials, status as Status } from '@grpc/grpc-js';
import { freePort, reply, startServer } from '../support/http-server.cjs';
import { type Answer, FINAL, json, nowhere, RETRIED, TRANSIENT, useClients, waiting } from './real/driver.js';

const { call, meet } = useClients('sdks.mjs');

type Case = [failure: string, answer: Answer, expected: object];

function understands(client: string, cases: Case[]) {
  test.each(cases)(`${client}: %s`, async (_failure, answer, expected) => {
    expect(await meet(client, answer)).toMatchObject(expected);
  });
}

const SERVER_CLOCK = { date: 'Wed, 01 Jan 2020 00:00:00 GMT' };

describe.each(['openai', 'anthropic', 'ai', 's3', 'dynamodb', 'stripe', 'octokit', 'graphql-request'])(
  '%s',
  (client) => {
    test('a refused connection is transient', async () => {
      expect(await call(client, await nowhere())).toMatchObject(TRANSIENT);
    });

    test('a timeout is transient', async () => {
      expect(await meet(client, reply.hang, { timeout: 30 })).toMatchObject(TRANSIENT);
    });

    test('with its own retries off, each attempt is one request', async () => {
      expect((await meet(client, json(503, { error: { message: 'Down' } }))).requests).toHaveLength(2);
    });

    understands(client, [
      ['a reset', reply.reset, TRANSIENT],
      ['a closed connection', reply.close, TRANSIENT],
      ["a gateway's page", reply.status(502, { 'content-type': 'text/html' }, '<h1>Bad Gateway'), TRANSIENT],
      ['401', json(401, { error: { message: 'No' } }), FINAL],
      ['Retry-After', json(429, { error: { message: 'Later' } }, { 'retry-after': '30' }), waiting(30_000)],
    ]);
  },
);

test.each(['openai', 'anthropic', 'ai', 's3', 'octokit', 'graphql-request'])(
  '%s: a cancellation is final',
  async (client) => {
    expect(await meet(client, reply.hang, { abort: 'cancel' })).toMatchObject(FINAL);
  },
);

// openai and @anthropic-ai/sdk drop the reason of an abort.
test.each(['ai', 's3', 'octokit', 'graphql-request'])(
  '%s: AbortSignal.timeout is transient',
  async (client) => {
    expect(await meet(client, reply.hang, { abort: 'timeout' })).toMatchObject(TRANSIENT);
  },
);

test.each(['openai', 'anthropic', 'ai', 'dynamodb', 'stripe'])(
  '%s: a body that is cut short is transient',
  async (client) => {
    expect(await meet(client, reply.cut)).toMatchObject(TRANSIENT);
  },
);

test.each(['openai', 'anthropic', 'ai', 'octokit'])(
  '%s: a failed TLS handshake is not transient',
  async (client) => {
    const { url, stop } = await startServer([reply.ok]);
    expect(await call(client, url.replace('http:', 'https:')).finally(stop)).toMatchObject(RETRIED);
  },
);

const events = (...lines: string[]) =>
  reply.status(200, { 'content-type': 'text/event-stream' }, `${lines.join('\n')}\n\n`);

describe('OpenAI', () => {
  const body = (type: string, code: string | null = null) => ({ error: { message: 'No', type, code } });
  const limited = (headers: object) => json(429, body('tokens', 'rate_limit_exceeded'), headers);
  const tokensSpent = {
    'x-ratelimit-remaining-requests': '59',
    'x-ratelimit-reset-requests': '55s',
    'x-ratelimit-remaining-tokens': '0',
    'x-ratelimit-reset-tokens': '7.66s',
  };
  const cases: Case[] = [
    ['a spent quota', json(429, body('insufficient_quota', 'insufficient_quota')), FINAL],
    ['a spent quota with no code', json(429, body('insufficient_quota')), FINAL],
    ...['credit_balance_exhausted', 'organization_usage_limit_exceeded']
      .concat(['organization', 'project', 'api_key'].map((scope) => `${scope}_spend_limit_exceeded`))
      .map((code): Case => [code, json(429, body('rate_limit_error', code)), FINAL]),
    ['a prompt that is too long', json(400, body('invalid_request_error', 'context_length_exceeded')), FINAL],
    ['retry-after-ms', limited({ 'retry-after-ms': '1500', 'retry-after': '2' }), waiting(1_500)],
    ['the limit on tokens', limited(tokensSpent), waiting(7_660)],
    ['x-should-retry: false', json(500, body('server_error'), { 'x-should-retry': 'false' }), FINAL],
    [
      'x-should-retry: true',
      json(400, body('invalid_request_error'), { 'x-should-retry': 'true' }),
      TRANSIENT,
    ],
  ];
  understands('openai', [...cases, ['404', json(404, body('invalid_request_error')), RETRIED]]);
  understands('ai', [
    ...cases,
    ['404, which it marks as not retryable', json(404, body('invalid_request_error')), FINAL],
  ]);

  const inStream = (type: string) => events(`data: ${JSON.stringify(body(type))}`);
  understands('openai stream', [
    ['server_error', inStream('server_error'), TRANSIENT],
    ['invalid_request_error', inStream('invalid_request_error'), FINAL],
    ['insufficient_quota', inStream('insufficient_quota'), FINAL],
  ]);

  test("streamText's `text` hides the status, and the error part of `fullStream` has it", async () => {
    const unauthorized = json(401, body('invalid_request_error'));
    expect(await meet('ai stream text', unauthorized)).toMatchObject(RETRIED);
    expect(await meet('ai full stream', unauthorized)).toMatchObject(FINAL);
    expect(await meet('ai full stream', limited({ 'retry-after': '30' }))).toMatchObject(waiting(30_000));
  });

  test("the AI SDK's RetryError is read as its last error", async () => {
    const answers = [limited({ 'retry-after-ms': '1' }), json(400, body('invalid_request_error'))];
    expect(await meet('ai', answers, { maxRetries: 1 })).toMatchObject(FINAL);
  });
});

describe('Anthropic', () => {
  const body = (type: string, details?: object) => ({
    type: 'error',
    error: { type, message: 'No', details },
  });
  const spent = (error_code: string) => json(429, body('rate_limit_error', { error_code }));
  const tokensSpent = {
    ...SERVER_CLOCK,
    'anthropic-ratelimit-requests-remaining': '49',
    'anthropic-ratelimit-requests-reset': '2020-01-01T00:00:50Z',
    'anthropic-ratelimit-input-tokens-remaining': '0',
    'anthropic-ratelimit-input-tokens-reset': '2020-01-01T00:00:20Z',
  };
  understands('anthropic', [
    ['529', json(529, body('overloaded_error')), TRANSIENT],
    ['413', json(413, body('request_too_large')), FINAL],
    ["the tier's spend limit", spent('enforced_spend_limit_reached'), FINAL],
    ["the contract's spend limit", spent('contract_spend_limit_reached'), FINAL],
    ['the limit on tokens', json(429, body('rate_limit_error'), tokensSpent), waiting(20_000)],
  ]);

  test("a middleware's RetryableError is transient", async () => {
    expect(await meet('anthropic middleware', reply.ok)).toMatchObject(TRANSIENT);
  });

  const inStream = (type: string) => events('event: error', `data: ${JSON.stringify(body(type))}`);
  understands('anthropic stream', [
    ['overloaded_error', inStream('overloaded_error'), TRANSIENT],
    ['api_error', inStream('api_error'), TRANSIENT],
    ['invalid_request_error', inStream('invalid_request_error'), FINAL],
  ]);
});

describe('@google/genai', () => {
  const createError = (code: number, status: string, details: object[] = []) =>
    json(
      code,
      { error: { code, status, message: 'Failed', details } },
      { 'retry-after-ms': code === 503 ? '0' : '' },
    );
  const unavailable = createError(503, 'UNAVAILABLE');
  const retryInfo = { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '34s' };

  understands('genai', [
    ['INVALID_ARGUMENT', createError(400, 'INVALID_ARGUMENT'), FINAL],
    ['UNAVAILABLE', unavailable, TRANSIENT],
    ['RetryInfo', createError(429, 'RESOURCE_EXHAUSTED', [retryInfo]), waiting(34_000)],
  ]);

  test.each([
    ['genai', undefined, 2],
    ['genai interactions', undefined, 10],
    ['genai interactions', 0, 2],
  ])('%s with maxRetries: %s sends %d requests in two attempts', async (client, maxRetries, requestCount) => {
    expect((await meet(client, unavailable, { maxRetries })).requests).toHaveLength(requestCount);
  });

  test('its timeout is a bare abort, which is retried only if the run has a signal', async () => {
    expect(await meet('genai', reply.hang, { timeout: 30 })).toMatchObject(FINAL);
    expect(await meet('genai', reply.hang, { timeout: 30, withSignal: true })).toMatchObject(RETRIED);
  });
});

describe('AWS', () => {
  test.each([
    [undefined, 2],
    ['order-1', 1],
  ])('with the client token %s, two attempts send %d distinct tokens', async (token, tokenCount) => {
    const { requests } = await meet('dynamodb transaction', json(503, {}), { token });
    expect(requests).toHaveLength(2);
    expect(new Set(requests.map(({ body }) => JSON.parse(`${body}`).ClientRequestToken)).size).toBe(
      tokenCount,
    );
  });

  const xml = (status: number, code: string, headers = {}) =>
    reply.status(status, headers, `<Error><Code>${code}</Code><Message>No</Message></Error>`);
  understands('s3', [
    ['SlowDown', xml(503, 'SlowDown'), TRANSIENT],
    ['x-amz-retry-after', xml(503, 'SlowDown', { 'x-amz-retry-after': '1500' }), waiting(1_500)],
    ['RequestTimeout', xml(400, 'RequestTimeout'), TRANSIENT],
    ['a skewed clock, which the client corrects', xml(403, 'RequestTimeTooSkewed', SERVER_CLOCK), TRANSIENT],
    ['AccessDenied', xml(403, 'AccessDenied'), FINAL],
    ['NoSuchKey', xml(404, 'NoSuchKey'), RETRIED],
  ]);

  const named = (name: string, message = 'No') =>
    json(400, { __type: `com.amazonaws.dynamodb.v20120810#${name}`, message });
  understands('dynamodb', [
    ['ThrottlingException', named('ThrottlingException'), TRANSIENT],
    ['ProvisionedThroughputExceededException', named('ProvisionedThroughputExceededException'), TRANSIENT],
    ['RequestLimitExceeded', named('RequestLimitExceeded'), TRANSIENT],
    ['an error that its model marks as retryable', named('ReplicatedWriteConflictException'), TRANSIENT],
    ['an expired signature', named('InvalidSignatureException', 'Signature expired: 2020'), TRANSIENT],
    ['a wrong signature', named('InvalidSignatureException'), FINAL],
    ['ConditionalCheckFailedException', named('ConditionalCheckFailedException'), FINAL],
    ['ValidationException', named('ValidationException'), FINAL],
  ]);
});

describe('Stripe', () => {
  test('resends once after a reset, though maxNetworkRetries is 0', async () => {
    const { requests } = await meet('stripe', reply.reset, { idempotencyKey: 'order-1' });
    expect(requests.map(({ headers }) => headers['idempotency-key'])).toEqual(Array(4).fill('order-1'));
  });

  const failure = (status: number, type: string, code?: string, shouldRetry?: string) =>
    json(status, { error: { type, code } }, shouldRetry ? { 'stripe-should-retry': shouldRetry } : {});
  understands('stripe', [
    ['a declined card', failure(402, 'card_error', 'card_declined'), FINAL],
    ['a key that was used for another request', failure(400, 'idempotency_error'), FINAL],
    [
      'a key that is still in use',
      failure(409, 'idempotency_error', 'idempotency_key_in_use', 'true'),
      TRANSIENT,
    ],
    ['lock_timeout', failure(429, 'invalid_request_error', 'lock_timeout'), TRANSIENT],
    ['a rate limit as a 400', failure(400, 'invalid_request_error', 'rate_limit'), TRANSIENT],
    ['stripe-should-retry: false', failure(500, 'api_error', undefined, 'false'), FINAL],
  ]);
});

describe('GitHub', () => {
  const limits = (remaining: number) => ({
    ...SERVER_CLOCK,
    'x-ratelimit-remaining': remaining,
    'x-ratelimit-reset': 1577836830,
  });
  const secondary = { message: 'You have exceeded a secondary rate limit.' };
  understands('octokit', [
    ['the primary limit', json(403, { message: 'API rate limit exceeded' }, limits(0)), waiting(30_000)],
    [
      'a secondary limit with a wait',
      json(403, secondary, { ...limits(9), 'retry-after': '5' }),
      waiting(5_000),
    ],
    ['a secondary limit with none', json(403, secondary, limits(9)), waiting(60_000)],
    ['a 403 with quota left', json(403, { message: 'Must have admin rights' }, limits(9)), FINAL],
    ['a 422 that took the last of the quota', json(422, { message: 'Validation Failed' }, limits(0)), FINAL],
    ['a 502 is safe for a GET', json(502, {}), { ...TRANSIENT, safe: true }],
  ]);

  test('with retry and throttle off, the octokit package leaves retries and waits to the runner', async () => {
    expect((await meet('octokit with plugins', json(503, {}))).requests).toHaveLength(2);
    const limited = json(403, { message: 'API rate limit exceeded' }, limits(0));
    expect(await meet('octokit with plugins', limited)).toMatchObject(waiting(30_000));
  });

  test('a 502 is not safe for a POST', async () => {
    expect(await meet('octokit', json(502, {}), { method: 'POST' })).toMatchObject({
      ...TRANSIENT,
      safe: false,
    });
  });

  const typed = (type: string, remaining: number) =>
    json(200, { errors: [{ type, message: 'No' }] }, limits(remaining));
  understands('octokit graphql', [
    ['RATE_LIMITED', typed('RATE_LIMITED', 0), waiting(30_000)],
    ['RATE_LIMIT', typed('RATE_LIMIT', 0), waiting(30_000)],
    ['INSUFFICIENT_SCOPES', typed('INSUFFICIENT_SCOPES', 9), FINAL],
    ['FORBIDDEN', typed('FORBIDDEN', 9), FINAL],
    ['NOT_FOUND', typed('NOT_FOUND', 9), RETRIED],
  ]);
});

describe('GraphQL', () => {
  const coded = (code?: string, status = 200) =>
    json(status, { errors: [{ message: 'No', extensions: { code } }] });
  understands('graphql-request', [
    ['BAD_USER_INPUT', coded('BAD_USER_INPUT'), FINAL],
    ['UNAUTHENTICATED', coded('UNAUTHENTICATED'), FINAL],
    ['UNAUTHENTICATED as a 500', coded('UNAUTHENTICATED', 500), FINAL],
    ['INTERNAL_SERVER_ERROR', coded('INTERNAL_SERVER_ERROR'), TRANSIENT],
    ['THROTTLED', coded('THROTTLED'), TRANSIENT],
    ['an error with no code', coded(), RETRIED],
  ]);
});

describe('gRPC', () => {
  async function meetGrpc(
    answer: (respond: sendUnaryData<Buffer>, server: Server) => void,
    options?: object,
  ) {
    const server = new Server();
    const asIs = (bytes: Buffer) => bytes;
    server.register(
      '/Test/Call',
      (_call: unknown, respond: sendUnaryData<Buffer>) => answer(respond, server),
      asIs,
      asIs,
      'unary',
    );
    const port = await promisify(server.bindAsync).call(
      server,
      '127.0.0.1:0',
      ServerCredentials.createInsecure(),
    );
    return call('grpc', `127.0.0.1:${port}`, options).finally(() => server.forceShutdown());
  }

  test.each([
    ['CANCELLED', TRANSIENT],
    ['UNKNOWN', RETRIED],
    ['INVALID_ARGUMENT', FINAL],
    ['DEADLINE_EXCEEDED', TRANSIENT],
    ['NOT_FOUND', RETRIED],
    ['ALREADY_EXISTS', FINAL],
    ['PERMISSION_DENIED', FINAL],
    ['RESOURCE_EXHAUSTED', TRANSIENT],
    ['FAILED_PRECONDITION', FINAL],
    ['ABORTED', RETRIED],
    ['OUT_OF_RANGE', FINAL],
    ['UNIMPLEMENTED', FINAL],
    ['INTERNAL', RETRIED],
    ['UNAVAILABLE', TRANSIENT],
    ['DATA_LOSS', RETRIED],
    ['UNAUTHENTICATED', FINAL],
  ] as const)('%s', async (name, expected) => {
    expect(await meetGrpc((respond) => respond({ code: Status[name], details: 'No' }))).toMatchObject(
      expected,
    );
  });

  test.each([
    ['1500', waiting(1_500)],
    ['-1', FINAL],
  ])('a pushback of %s', async (pushback, expected) => {
    const metadata = new Metadata();
    metadata.set('grpc-retry-pushback-ms', pushback);
    expect(await meetGrpc((respond) => respond({ code: Status.UNAVAILABLE, metadata }))).toMatchObject(
      expected,
    );
  });

  test('with its own retries off, each attempt is one call', async () => {
    let calls = 0;
    await meetGrpc((respond) => respond({ code: Status.UNAVAILABLE, details: `Call ${++calls}` }));
    expect(calls).toBe(2);
  });

  test('a server that restarts in mid-call is transient', async () => {
    expect(await meetGrpc((_respond, server) => server.forceShutdown())).toMatchObject(TRANSIENT);
  });

  test('a server that is down is transient', async () => {
    expect(await call('grpc', `127.0.0.1:${await freePort()}`)).toMatchObject(TRANSIENT);
  });

  test("the client's deadline is transient", async () => {
    expect(await meetGrpc(reply.hang, { timeout: 30 })).toMatchObject(TRANSIENT);
  });

  test('a cancellation is not retried', async () => {
    expect(await meetGrpc(reply.hang, { abort: 'cancel' })).toMatchObject(FINAL);
  });

  test('a message that is too large is not retried', async () => {
    expect(await meetGrpc((respond) => respond(null, Buffer.alloc(9)), { maxBytes: 8 })).toMatchObject(FINAL);
  });
});
