import {
  isRetryable,
  isTransientError,
  AttemptTimeoutError,
  RejectedResultError,
  TotalTimeoutError,
} from '../../src/index.js';
import { createHttpError, failure, grpc, wrapped, getCategory } from './shapes.js';

const CANCELLED = { retried: false, transient: false, cancellation: true };
const PERMANENT = { retried: false, transient: false, cancellation: false };
const RETRIED = { retried: true, transient: false, cancellation: false };
const TRANSIENT = { retried: true, transient: true, cancellation: false };

const getClassification = (error: unknown) => ({
  retried: isRetryable(error),
  transient: isTransientError(error),
  cancellation: getCategory(error) === 'cancelled',
});

type Case = [description: string, error: unknown];

function reads(expected: object, cases: Case[]) {
  test.each(cases)('%s', (_description, error) => {
    expect(getClassification(error)).toEqual(expected);
    expect(getClassification(wrapped(wrapped(error)))).toEqual(expected);
  });
}

/** A case for each of the words or numbers in `list`. */
const each = (list: string, make: (word: string) => unknown): Case[] =>
  list
    .trim()
    .split(/\s+/)
    .map((word) => [word, make(word)]);
const statuses = (list: string) => each(list, (status) => createHttpError(Number(status)));
const grpcCodes = (list: string) => each(list, (code) => grpc(Number(code)));
const messages = (...texts: string[]): Case[] => texts.map((text) => [text, new TypeError(text)]);

const ABORT = failure({ name: 'AbortError' });
const TIMEOUT = failure({ name: 'TimeoutError' });
const RESET = failure({ code: 'ECONNRESET' });
const BAD_CERTIFICATE = failure({ code: 'CERT_HAS_EXPIRED' });

const proxyAnswer = (status: number) =>
  failure(
    { name: 'AbortError', code: 'UND_ERR_ABORTED' },
    `Proxy response (${status}) !== 200 when HTTP Tunneling`,
  );

describe('a cancellation', () => {
  class APIUserAbortError extends Error {}
  reads(CANCELLED, [
    ...each('AbortError CanceledError CancelError ResponseAborted', (name) => failure({ name })),
    ["openai's, by its class", new APIUserAbortError()],
    ["openai's, minified", new Error('Request was aborted.')],
    ["gRPC's", Object.assign(grpc(1), { message: '1 CANCELLED: Cancelled on client' })],
    ["undici's", failure({ name: 'AbortError', code: 'UND_ERR_ABORTED' })],
    ["Octokit's, which has a status", failure({ name: 'AbortError', status: 500 })],
    ['with a reason', failure({ name: 'AbortError', cause: createHttpError(404) })],
    ["axios's, with no signal", failure({ name: 'CanceledError', config: {} })],
    ["axios's, with no reason", failure({ name: 'CanceledError', config: { signal: {} } })],
  ]);
});

describe('a wrong request', () => {
  const coded = (code: string) => ({ extensions: { code } });
  reads(PERMANENT, [
    ...statuses('400 401 402 403 405 406 407 410 411 412 413 414 415 416 417 422 426 428 431 451'),
    ...each('invalid_request_error authentication_error permission_error billing_error', (type) =>
      failure({ type }),
    ),
    ...each(
      `BAD_REQUEST BAD_USER_INPUT FORBIDDEN GRAPHQL_PARSE_FAILED GRAPHQL_VALIDATION_FAILED UNAUTHENTICATED
      INSUFFICIENT_SCOPES UNPROCESSABLE`,
      (code) => failure({ response: { status: 200, headers: {}, errors: [coded(code)] } }),
    ),
    ['a GraphQLError', failure(coded('FORBIDDEN'))],
    ["Apollo 3's errors", failure({ graphQLErrors: [coded('FORBIDDEN')] })],
    ["Apollo 4's errors", failure({ errors: [null, {}, coded('FORBIDDEN')] })],
    ["Apollo Server's 500", failure({ response: { status: 500, errors: [coded('UNAUTHENTICATED')] } })],
    ...each('28000 28P01 42501 42601 PGRST301', (code) => failure({ code })),
    ...each('invalid_auth not_authed token_revoked', (error) => failure({ data: { ok: false, error } })),
    ["AWS's 400", failure({ $metadata: { httpStatusCode: 400 } }, 'No Signature expired')],
    ["another's expired signature", failure({ status: 401 }, 'Signature expired')],
    [
      'a gRPC message that is too large to send',
      grpc(8, {}, 'Attempted to send message with a size larger than 8'),
    ],
    ['an object with no prototype', Object.assign(Object.create(null), { status: 401 })],
    ['a 400 with a wait', createHttpError(400, { 'retry-after': '5' })],
    ['a 400 with the words of a rate limit', failure({ status: 400 }, 'secondary rate limit')],
    [
      'a 403 with quota left',
      createHttpError(403, { 'x-ratelimit-remaining': '1', 'x-ratelimit-reset': '5' }),
    ],
    ['a 400 that a reset caused', failure({ status: 400, cause: RESET })],
    ["a proxy's 407", proxyAnswer(407)],
    ['a gRPC message that is too large', grpc(8, {}, 'Received message larger than max (9 vs 8)')],
  ]);
  describe('in gRPC', () => reads(PERMANENT, grpcCodes('3 6 7 9 11 12 16')));
});

describe('an error that is flagged as non-retryable', () => {
  const quota = { error: { code: 'insufficient_quota' } };
  reads(PERMANENT, [
    ["OpenAI's quota", failure({ status: 429, code: 'insufficient_quota' })],
    ['the same through the AI SDK', failure({ statusCode: 429, isRetryable: true, data: quota })],
    ['the same through axios', failure({ response: { status: 429, data: quota } })],
    ...each('contract_spend_limit_reached enforced_spend_limit_reached', (code) =>
      failure({ status: 429, error: { error: { details: { error_code: code } } } }),
    ),
    ['the same through got', failure({ response: { statusCode: 429, body: quota } })],
    [
      'the same as a type',
      failure({ status: 429, data: { error: { type: 'insufficient_quota', code: null } } }),
    ],
    ...each('x-should-retry stripe-should-retry', (name) => createHttpError(503, { [name]: 'false' })),
    ['isRetryable', failure({ statusCode: 404, isRetryable: false })],
    ['permanent', failure({ code: 'EAUTH', responseCode: 535, permanent: true })],
    ['a negative pushback', grpc(14, { 'grpc-retry-pushback-ms': '-1' })],
    ["the last error of the AI SDK's RetryError", failure({ lastError: createHttpError(401) })],
  ]);
});

describe('throttling in disguise', () => {
  reads(TRANSIENT, [
    ...each(
      `BandwidthLimitExceeded EC2ThrottledException LimitExceededException PriorRequestNotComplete
      ProvisionedThroughputExceededException RequestLimitExceeded RequestThrottled RequestThrottledException
      RequestTimeout RequestTimeoutException SlowDown ThrottledException Throttling ThrottlingException
      TooManyRequestsException TransactionInProgressException`,
      (name) => failure({ name, $metadata: { httpStatusCode: 400 } }),
    ),
    ["Stripe's 400", failure({ statusCode: 400, code: 'rate_limit' })],
    ...each('rateLimitExceeded userRateLimitExceeded', (reason) =>
      failure({ status: 403, errors: [{ reason }] }),
    ),
    ...each('RATE_LIMIT RATE_LIMITED THROTTLED', (type) =>
      failure({ errors: [{ type: 'FORBIDDEN' }, { type }] }),
    ),
    [
      "Google's, in a body",
      failure({ response: { status: 403, data: { error: { errors: [{ reason: 'rateLimitExceeded' }] } } } }),
    ],
    [
      "GitHub's primary limit",
      createHttpError(403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '0' }),
    ],
    ["GitHub's secondary limit", failure({ status: 403 }, 'You have exceeded a secondary rate limit.')],
    ...each('403 413', (status) => createHttpError(Number(status), { 'retry-after': '5' })),
  ]);
});

describe('an error that is flagged as retryable', () => {
  reads(TRANSIENT, [
    ...each('x-should-retry stripe-should-retry', (name) => createHttpError(400, { [name]: 'true' })),
    ['$retryable', failure({ $retryable: {}, $metadata: { httpStatusCode: 400 } })],
    ...each('clockSkewCorrected credentialsInvalidated', (flag) =>
      failure({ $metadata: { httpStatusCode: 403, [flag]: true } }),
    ),
    ["AWS's expired signature", failure({ $metadata: { httpStatusCode: 400 } }, 'Signature expired: 2027')],
    ["Anthropic's RetryableError", failure({ name: 'RetryableError' })],
    ['isRetryable, with a status', failure({ statusCode: 409, isRetryable: true })],
    ['isRetryable, with none', failure({ isRetryable: true })],
    ['not permanent', failure({ code: 'EENVELOPE', responseCode: 421, permanent: false })],
    ['a pushback of 0', grpc(14, { 'grpc-retry-pushback-ms': '0' })],
  ]);
});

describe('a timeout', () => {
  class APIConnectionTimeoutError extends Error {}
  reads(TRANSIENT, [
    ['of an attempt', new AttemptTimeoutError(5)],
    ['of a run, whatever failed before', new TotalTimeoutError(5, createHttpError(400))],
    ["openai's", new APIConnectionTimeoutError()],
    ['as the cause of an abort', failure({ name: 'AbortError', cause: TIMEOUT })],
    [
      "as the reason on axios's signal",
      failure({ name: 'CanceledError', config: { signal: { reason: TIMEOUT } } }),
    ],
    ['that a client enforced with an abort', failure({ code: 'ETIMEDOUT', cause: ABORT })],
  ]);
});

describe('an outage', () => {
  reads(TRANSIENT, [
    ...statuses('408 429 500 502 503 504 520 521 522 523 524 529'),
    ...each(
      `EADDRINUSE EADDRNOTAVAIL EAI_AGAIN ECONNABORTED ECONNREFUSED ECONNRESET EHOSTDOWN EHOSTUNREACH ENETDOWN ENETUNREACH
      ENOTFOUND EPIPE ERR_SOCKET_CONNECTION_TIMEOUT ERR_HTTP2_GOAWAY_SESSION ERR_HTTP2_INVALID_SESSION
      ERR_HTTP2_SESSION_ERROR UND_ERR_RES_CONTENT_LENGTH_MISMATCH UND_ERR_SOCKET ERR_HTTP_CONTENT_LENGTH_MISMATCH
      ConnectionClosed ConnectionRefused FailedToOpenSocket api_error overloaded_error rate_limit_error
      rate_limit_exceeded server_error server_is_overloaded timeout_error INTERNAL_SERVER_ERROR SERVICE_UNAVAILABLE
      08000 08001 08003 08006 53300 57P01 57P02 57P03 57P05 PGRST000 PGRST003 ECONNECTION`,
      (code) => failure({ code }),
    ),
    ['a 503 with the code of a refusal', failure({ status: 503, code: 'BAD_REQUEST' })],
    ["OpenAI's 500 with the type of a 400", failure({ status: 500, type: 'invalid_request_error' })],
    ['a gRPC queue that is too long', grpc(8, {}, 'The queue is larger than 100')],
    ["a proxy's 503", proxyAnswer(503)],
    ['a 503, whatever caused it', failure({ status: 503, cause: createHttpError(400) })],
    ['a 200 whose body was cut short', failure({ response: { status: 200, headers: {} }, cause: RESET })],
    ['one address of several', new AggregateError([failure({ code: 'EAFNOSUPPORT' }), wrapped(RESET)])],
  ]);
  describe('in gRPC', () => reads(TRANSIENT, grpcCodes('1 4 8 14')));
});

const WHOLE_MESSAGES = [
  'Failed to fetch',
  'Failed to fetch (example.com)',
  'Load failed',
  'Load failed (example.com)',
  'network error',
  'The Internet connection appears to be offline.',
  'The Internet connection appears to be offline',
  'The network connection was lost.',
  'NetworkError when attempting to fetch resource.',
  'NetworkError when attempting to fetch resource. (example.com)',
  'Network request failed',
  ' A network error occurred.',
  'A network error occurred.',
  'Network connection lost',
  'Network connection lost.',
  'stream has been aborted',
  'Stream closed with error code NGHTTP2_REFUSED_STREAM',
  'Stream closed with error code NGHTTP2_INTERNAL_ERROR',
  'Stream closed with error code NGHTTP2_ENHANCE_YOUR_CALM',
  'The HTTP/2 stream has been early terminated',
  'Unexpected error: http2 request did not get a response',
  'Connection terminated unexpectedly',
  'Connection terminated due to connection timeout',
  'timeout expired',
  'timeout exceeded when trying to connect',
  'Query read timeout',
  'Response does not match the HTTP/1.1 protocol (Invalid EOF state)',
  'Command timed out',
  'ERR max number of clients reached',
  "Can't add new command when connection is in closed state",
  'fetch failed',
  'terminated',
  'Connection error.',
  'Request timed out.',
];

const OPENINGS = [
  'read ECONNRESET',
  'LOADING Redis is loading the dataset in memory',
  'CLUSTERDOWN The cluster is down',
  "Socket timeout. Expecting data, but didn't receive any in 5ms.",
  "Stream isn't writeable and enableOfflineQueue options is false",
  'write EPIPE',
  'connect ECONNREFUSED 127.0.0.1:25',
  'error sending request for url (https://example.com/)',
  'error reading a body from connection',
  'HTTP/2: "GOAWAY" frame received with code 0',
  '13 INTERNAL: Received RST_STREAM with code 2',
  'Client has encountered a connection error and is not queryable',
];

describe('a connection failure that only its message identifies', () => {
  reads(
    TRANSIENT,
    messages(
      ...WHOLE_MESSAGES,
      ...OPENINGS,
      'TypeError: fetch failed',
      'Admin API Client: fetch failed',
      'client error (Connect): tcp connect error',
      'client error (Connect): dns error',
      'client error (SendRequest): connection closed before message completed',
      'Connection reset by peer (os error 104)',
      'Broken pipe (os error 32)',
      '[req_1] Invalid JSON received from the Stripe API',
    ),
  );

  test('a sentence that merely has those words is none', () => {
    const sentences = [
      ...[...WHOLE_MESSAGES, ...OPENINGS].map((text) => `Unlike ${text}`),
      ...WHOLE_MESSAGES.map((text) => `${text} the user`),
    ];
    expect(sentences.filter((text) => isTransientError(new Error(text)))).toEqual([]);
  });
});

describe('a request that got no response', () => {
  const unanswered = (fields: object): Case[] => [
    ...each(
      'ERR_NETWORK ERR_HTTP2_STREAM_CANCEL ConnectionError APIConnectionError StripeConnectionError',
      (code) => failure({ code, ...fields }),
    ),
    ['fetch failed', failure(fields, 'fetch failed')],
    ["the AI SDK's", failure({ isRetryable: true, ...fields })],
    ["Octokit's", failure({ name: 'HttpError', status: 500, request: {}, ...fields })],
  ];
  describe('for no known reason', () => reads(TRANSIENT, unanswered({})));
  describe('because of a reset', () => reads(TRANSIENT, unanswered({ cause: RESET })));
  describe('because of a bad certificate', () => reads(RETRIED, unanswered({ cause: BAD_CERTIFICATE })));

  test("Stripe's cause is its detail", () => {
    expect(isTransientError(failure({ type: 'StripeConnectionError', detail: BAD_CERTIFICATE }))).toBe(false);
  });

  test.each([{ response: {} }, { name: 'Error' }, { request: undefined }])(
    'a 500 with %j is a real one',
    (fields) => {
      const error = failure({
        name: 'HttpError',
        status: 500,
        request: {},
        cause: BAD_CERTIFICATE,
        ...fields,
      });
      expect(isTransientError(error)).toBe(true);
    },
  );
});

describe('anything else', () => {
  reads(RETRIED, [
    ...statuses('304 404 409 418 420 421 423 424 425 430 499 501 505 525'),
    ['a plain error', new Error('boom')],
    ["OpenAI's 404, whose type is that of a 400", failure({ status: 404, type: 'invalid_request_error' })],
    ['a should-retry header that says neither', createHttpError(404, { 'x-should-retry': 'maybe' })],
    ...[undefined, null, 503, 'ECONNRESET', { response: null }].map((value): Case => [`${value}`, value]),
    ['a message that is no string', { message: ['fetch failed'] }],
    ['a message that is a label', new Error('FORBIDDEN')],
    ...messages(
      'Stream closed with error code NGHTTP2_PROTOCOL_ERROR',
      'HTTP/2: "frameError" received - type 1, code 6',
      'error sending request for url (https://example.com/): invalid peer certificate: Expired',
      'Proxy response (503) !== 200',
      'Invalid JSON received from the Stripe API, says the user',
      'The file is larger than the disk',
    ),
    ['an undici error that quotes a proxy', failure({ code: 'UND_ERR_ABORTED' }, 'No Proxy response (503)')],
    ['an AggregateError of unknown errors', new AggregateError([BAD_CERTIFICATE])],
    ["a DOMException's code", failure({ code: 14, name: 'NamespaceError' })],
    ["MongoDB's code", failure({ code: 7, details: 'HostNotFound' })],
    ['an exit code', failure({ code: 1, metadata: {} })],
    ['details that are not gRPC', failure({ details: 'message larger than' })],
    ['a transaction conflict', failure({ code: '40001', detail: 'Reason code: pivot' })],
  ]);
  describe('in gRPC', () => reads(RETRIED, grpcCodes('2 5 10 13 15')));
});

test.each([
  [503, true],
  [404, false],
  [200, false],
])('a response of %d, bare or as a rejected result, is transient: %s', (status, expected) => {
  const response = new Response(null, { status });
  expect(isTransientError(response)).toBe(expected);
  expect(isTransientError(new RejectedResultError(response))).toBe(expected);
});

test("another error's result is not read", () => {
  expect(isTransientError(failure({ result: { status: 503 } }))).toBe(false);
});

const aws = (name: string, fields = {}) => failure({ name, $metadata: { httpStatusCode: 400 }, ...fields });
const reasons = (...codes: string[]) =>
  aws('TransactionCanceledException', { CancellationReasons: codes.map((Code) => ({ Code })) });

describe('a label overrides a status, in any casing', () => {
  reads(TRANSIENT, [
    ...each(
      `rate-limit RATE_TOO_HIGH requestRateExceeded Too_Many_Requests RESOURCE_EXHAUSTED no_capacity ServerBusy Overloaded
      RetryableError retry-later TRY_AGAIN temporarily_blocked TransientFault DatabaseResumingException IndexNotReady
      UNAVAILABLE TransactionConflictException concurrent_update Contention Deadlock OperationInProgress`,
      (code) => failure({ status: 400, code }),
    ),
    ['a reason of a few words', failure({ status: 403, reason: 'Too Many Requests' })],
    ['a transaction that was throttled', reasons('None', 'ThrottlingError')],
    ['a transaction in conflict', reasons('TransactionConflict')],
    ['a conflict in the last of 100 items', reasons(...Array(99).fill('None'), 'TransactionConflict')],
    [
      "Firestore's expired transaction",
      grpc(3, {}, 'The referenced transaction has expired or is no longer valid.'),
    ],
    ['a 403 whose message says so', failure({ status: 403 }, 'Please try again later')],
  ]);
  reads(PERMANENT, [
    ...each('NonRetryableError not_retryable unretryable seat_unavailable', (code) =>
      failure({ status: 400, code }),
    ),
    ...each('insufficient_credit InsufficientBalance dailyLimitExceeded billing_not_active', (code) =>
      failure({ status: 429, code }),
    ),
    ['a failed condition beside a conflict', reasons('TransactionConflict', 'ConditionalCheckFailed')],
    ['a sentence', failure({ status: 401, error: 'That is the wrong password, try again' })],
    ["a 429 that its SDK won't retry", failure({ statusCode: 429, isRetryable: false })],
    ["a Nest microservice's 400", { error: { statusCode: 400 }, message: 'Rpc Exception' }],
  ]);
  reads(TRANSIENT, [['a 503 of the billing service', failure({ status: 503, code: 'billing_down' })]]);
});

describe('an abort that shows another cause', () => {
  reads(TRANSIENT, [
    ['a lost connection', failure({ name: 'AbortError', cause: RESET })],
    ['a timeout, in its message', failure({ name: 'AbortError' }, 'Aborted due to timeout')],
    ["gaxios's timeout", failure({ config: { signal: { reason: TIMEOUT } }, cause: ABORT })],
  ]);
  reads(PERMANENT, [
    [
      'a response that came in time',
      failure({ config: { signal: { reason: TIMEOUT } }, response: { status: 400 } }),
    ],
  ]);
  reads(RETRIED, [['one of several errors', new AggregateError([ABORT, failure({ code: 'FORBIDDEN' })])]]);
});

describe.each<[string, (status: number, body: object) => unknown]>([
  ['parsed', (status, data) => failure({ response: { status, data } })],
  ['a string', (statusCode, body) => failure({ response: { statusCode, body: ` ${JSON.stringify(body)}` } })],
  [
    'bytes',
    (statusCode, body) => failure({ response: { statusCode, body: Buffer.from(JSON.stringify(body)) } }),
  ],
  ['in a list', (statusCode, body) => failure({ statusCode, responseBody: JSON.stringify([body]) })],
  ['the message', (status, body) => failure({ status }, JSON.stringify(body))],
])('a body that is %s', (_form, make) => {
  const throttled = { error: { errors: [{ reason: 'userRateLimitExceeded' }] } };
  reads(TRANSIENT, [
    ["Google's 403", make(403, throttled)],
    ["GitHub's 403", make(403, { message: 'You have exceeded a secondary rate limit.' })],
  ]);
  reads(PERMANENT, [['a spent quota', make(429, { error: { code: 'insufficient_quota' } })]]);
});

test.each([
  ['a long string', JSON.stringify({ code: 'throttled', padding: 'x'.repeat(70_000) })],
  ['long bytes', Buffer.from(JSON.stringify({ code: 'throttled', padding: 'x'.repeat(70_000) }))],
  ['a long list', { errors: [...Array(200).fill({}), { code: 'throttled' }] }],
  ['broken JSON', '{"code":"throttled"'],
])('what is read of a body is bounded: %s', (_body, data) => {
  expect(isRetryable(failure({ status: 400, data }))).toBe(false);
});

describe("a database's error", () => {
  const coded = (list: string) => each(list, (code) => failure({ code }));
  const mysql = (code: string, sqlState: string): Case => [code, failure({ code, sqlState })];
  const mongo = (list: string) =>
    each(list, (code) => failure({ name: 'MongoServerError', code: Number(code) }));

  reads(PERMANENT, [
    ...coded(
      '23502 23514 22P02 22001 P2000 P2007 P2011 P2019 P2020 SQLITE_CONSTRAINT_NOTNULL SQLITE_CONSTRAINT_CHECK',
    ),
    mysql('ER_BAD_NULL_ERROR', '23000'),
    mysql('ER_NO_DEFAULT_FOR_FIELD', 'HY000'),
    mysql('ER_CHECK_CONSTRAINT_VIOLATED', 'HY000'),
    mysql('ER_TRUNCATED_WRONG_VALUE_FOR_FIELD', 'HY000'),
    mysql('ER_DATA_TOO_LONG', '22001'),
    mysql('WARN_DATA_TRUNCATED', '01000'),
    ["MariaDB's check", failure({ sqlState: '23000' }, 'CONSTRAINT `t.a` failed for `d`.`t`')],
    ...mongo('2 9 13 14 18 40 66 121'),
    ["Prisma's validation", failure({ name: 'PrismaClientValidationError' })],
    [
      "Sequelize's wrapper",
      failure({ name: 'SequelizeValidationError', original: failure({ code: '23502' }) }),
    ],
  ]);
  reads(TRANSIENT, [
    ...coded('P1001 P1017 P2024 P2037 PROTOCOL_CONNECTION_LOST SQLITE_BUSY'),
    ...each('MongoNetworkError MongoServerSelectionError', (name) => failure({ name })),
    ...each('ShutdownInProgress PrimarySteppedDown NotWritablePrimary', (codeName) => failure({ codeName })),
  ]);

  test.each<Case>([
    ...coded('23505 23503 40001 42P01 P0001 P2002 P2025 P2034 PGRST116 SQLITE_CONSTRAINT_UNIQUE'),
    ["pg's, with its detail", failure({ code: '23505', detail: 'Key (id)=(1) already exists.' })],
    mysql('ER_DUP_ENTRY', '23000'),
    ...mongo('11000'),
    ["MongoDB's conflict", failure({ codeName: 'WriteConflict' })],
    ["Mongoose's", failure({ name: 'ValidationError' })],
  ])('%s is a client error, and is retried', (_name, error) => {
    expect(getCategory(error)).toBe('client-error');
    expect(getClassification(error)).toEqual(RETRIED);
  });
});
