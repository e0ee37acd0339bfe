import type { ErrorCategory } from '../../src/failure/error-category.js';
import { isRetryable, retryAfterOf } from '../../src/index.js';
import { createHttpError, failure, getCategory } from './shapes.js';

const words = (list: string) => list.trim().split(/\s+/);
const ofCode = (code: string) => getCategory(failure({ code }));
const ofMessage = (message: string) => getCategory(new Error(message));

/** The labels that count only as a whole. */
const WHOLE_LABELS: [ErrorCategory, string][] = [
  [
    'non-retryable',
    'BAD_REQUEST GRAPHQL_PARSE_FAILED UNPROCESSABLE invalid_request_error not_authed PGRST303',
  ],
  ['non-retryable', '22P02 28000 42601 P2004 P2009 P2013 P2020 PrismaClientValidationError'],
  [
    'non-retryable',
    'UND_ERR_REQ_CONTENT_LENGTH_MISMATCH UND_ERR_INVALID_ARG ER_PARSE_ERROR ER_SYNTAX_ERROR P1000 P1010',
  ],
  ['non-retryable', 'RUNTIME.ENCODE_FAILED ORM.ARGUMENT_INVALID ORM.FIELD_UNKNOWN'],
  ['unavailable', 'ER_CON_COUNT_ERROR ER_USER_LIMIT_REACHED MongoPoolClearedError DRIVER.CONNECTION_FAILED'],
  [
    'unavailable',
    'MaxRetriesPerRequestError SocketClosedUnexpectedlyError KafkaJSBrokerNotFound BROKER_NOT_AVAILABLE',
  ],
  ['non-retryable', 'SQLITE_CONSTRAINT_NOTNULL SQLITE_CONSTRAINT_CHECK'],
  ['client-error', '23505 PGRST116 P2025'],
  [
    'unavailable',
    'ECONNRESET EPIPE ERR_HTTP2_GOAWAY_SESSION UND_ERR_SOCKET ConnectionClosed FailedToOpenSocket',
  ],
  [
    'unavailable',
    'PROTOCOL_CONNECTION_LOST MongoNetworkError api_error 08006 57P01 P1002 PGRST002 ERR_NETWORK',
  ],
];

describe.each(WHOLE_LABELS)('the category %s', (category, labels) => {
  test(`is for ${labels}, and for no longer label`, () => {
    for (const label of words(labels)) {
      expect({ label, category: ofCode(label) }).toEqual({ label, category });
      expect([`X${label}`, `${label}X`].filter((code) => ofCode(code) === category)).toEqual([]);
    }
  });
});

test.each<[ErrorCategory, string, string]>([
  ['non-retryable', 'NullConstraintViolation', 'NotNullConstraintViolation'],
  ['non-retryable', 'ER_TABLEACCESS_DENIED_ERROR', 'USER_ACCESS_DENIED'],
  ['non-retryable', 'ER_BAD_NULL_ERROR', 'USER_BAD_NULL_ERROR'],
  ['non-retryable', 'billing_disabled', 'legacy_billing_disabled'],
  ['non-retryable', 'daily_limit_exceeded', 'burst_daily_limit_exceeded'],
  ['throttled', 'request_throttle', 'throttler_misconfigured'],
  ['client-error', 'channel_not_found', 'NotFoundYetError'],
  ['unavailable', 'ShutdownInProgress', 'NoShutdown'],
  ['unavailable', 'NotWritablePrimary', 'FileNotWritable'],
  ['unavailable', 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH', 'ERR_CONTENT_LENGTH_MISMATCH_IGNORED'],
  ['timeout', 'LockTimeout', 'TimeoutOutOfRange'],
  ['timeout', 'SocketTimeoutException', 'TimedOutUser'],
])('%s is the category of %s, but not on %s', (category, label, other) => {
  expect(ofCode(label)).toBe(category);
  expect(ofCode(other)).not.toBe(category);
});

test('a longer name is not that of an abort', () => {
  expect(getCategory(failure({ name: 'TransactionAbortError' }))).toBe('unknown');
  expect(getCategory(failure({ name: 'AbortErrorReport' }))).toBe('unknown');
});

test("a number is read as MongoDB's code only whole, and only on an error of MongoDB's", () => {
  expect(getCategory(failure({ name: 'MongoServerError', code: 26 }))).toBe('unknown');
  expect(getCategory(failure({ name: 'MongoServerError', code: '13' }))).toBe('unknown');
  expect(getCategory(failure({ name: 'NotMongo', code: 13 }))).toBe('unknown');
  expect(ofCode('Not Mongo 13')).toBe('unknown');
});

test("a code that contains one of MongoDB's failover codes is not one", () => {
  expect(getCategory(failure({ name: 'MongoServerError', code: 91 }))).toBe('unavailable');
  expect(getCategory(failure({ name: 'MongoServerError', code: 9100 }))).toBe('unknown');
});

test.each(words('SqlConnectionError KafkaJSLockTimeout BROKER_NOT_AVAILABLE REBALANCE_IN_PROGRESS'))(
  'retriable: false is ignored for %s, and for no longer label',
  (label) => {
    const codes = [label, `X${label}`, `${label}X`];
    expect(codes.map((code) => isRetryable(failure({ code, retriable: false })))).toEqual([
      true,
      false,
      false,
    ]);
  },
);

test('a class is non-retryable only by its whole name', () => {
  const getClassCategory = (name: string) =>
    getCategory(new (Object.defineProperty(class extends Error {}, 'name', { value: name }))());
  const name = 'PrismaClientValidationError';
  expect(getClassCategory(name)).toBe('non-retryable');
  expect([`X${name}`, `${name}X`].map(getClassCategory)).not.toContain('non-retryable');
});

test.each(['Request was aborted.', '1 CANCELLED: Cancelled on client'])(
  '%j is a cancellation only as the whole message',
  (message) => {
    expect([message, `Unlike ${message}`, `${message} Or not`].map(ofMessage)).toEqual([
      'cancelled',
      'unknown',
      'unknown',
    ]);
  },
);

test('a message that quotes a failed check or an expired signature is neither', () => {
  expect(ofMessage('Unlike CONSTRAINT `t.a` failed for `d`.`t`')).toBe('unknown');
  expect(getCategory(failure({ status: 400 }, 'Unlike Signature expired: 2027'))).toBe('non-retryable');
});

test.each(['Ratelimit hit', 'Rate-limit hit', 'Too many requests', 'You were throttled'])(
  'a 403 that says %j is throttling',
  (message) => {
    expect(getCategory(failure({ status: 403 }, message))).toBe('throttled');
  },
);

test.each(words('NonRetryable NotRetryable NoRetryLater Unretryable'))('%s invites no retry', (code) => {
  expect(getCategory(failure({ status: 400, code }))).toBe('non-retryable');
});

test.each<[string, ErrorCategory, unknown]>([
  ['a 408', 'timeout', createHttpError(408)],
  ['a 504', 'timeout', createHttpError(504)],
  ['a 429', 'throttled', createHttpError(429)],
  ['a 500', 'server-error', createHttpError(500)],
  ["a 500 of the billing service's", 'server-error', failure({ status: 500, code: 'billing_down' })],
  ['a 503', 'unavailable', createHttpError(503)],
  ['a 501', 'unknown', createHttpError(501)],
  ['a 501 that its SDK would retry', 'unavailable', failure({ status: 501, isRetryable: true })],
  ['a 501 that a reset caused', 'unknown', failure({ status: 501, cause: { code: 'ECONNRESET' } })],
  ['a 404', 'client-error', createHttpError(404)],
  ["a 404 with GraphQL's code", 'client-error', failure({ status: 404, code: 'BAD_REQUEST' })],
  ['a 400 in conflict', 'retry-advised', failure({ status: 400, code: 'WriteConflict' })],
  [
    "the same with GraphQL's code",
    'retry-advised',
    failure({ status: 400, code: 'BAD_REQUEST', type: 'Conflict' }),
  ],
  [
    "throttling in a 400, which its SDK won't retry",
    'throttled',
    failure({ status: 400, code: 'Throttling', isRetryable: false }),
  ],
  ['an abort that timed out', 'timeout', failure({ name: 'AbortError' }, 'The request timed out')],
  [
    'an abort that a timeout caused',
    'timeout',
    failure({ name: 'AbortError', cause: { code: 'ETIMEDOUT' } }),
  ],
  [
    'an abort that a reset caused',
    'unavailable',
    failure({ name: 'AbortError', cause: { code: 'ECONNRESET' } }),
  ],
  ["axios's timeout", 'timeout', failure({ config: { signal: { reason: { name: 'TimeoutError' } } } })],
  ['an AggregateError of final errors', 'unknown', new AggregateError([createHttpError(400)])],
  [
    "the AI SDK's RetryError, whatever came before its last error",
    'unavailable',
    failure({ errors: [{ code: 'insufficient_quota' }], lastError: createHttpError(503) }),
  ],
  ['a list of errors that is no AggregateError', 'unknown', failure({ errors: [createHttpError(503)] })],
])('the category of %s is %s', (_failure, category, error) => {
  expect(getCategory(error)).toBe(category);
});

test("an abort is a client's own timeout if the caller's signal was not aborted", () => {
  expect(getCategory(failure({ name: 'AbortError' }), true)).toBe('timeout');
  expect(getCategory(createHttpError(400), true)).toBe('non-retryable');
});

describe('an error attribute', () => {
  const isHeard = (fields: object) => isRetryable(failure({ status: 400, ...fields }));

  test.each(words('code Code type __type reason status error error_code errorCode codeName sqlState'))(
    'is read from the label %s',
    (key) => {
      expect(isHeard({ data: { [key]: 'Throttling' } })).toBe(true);
    },
  );

  test.each(
    words(`message response data body bodyText responseBody rawError error Error errors graphQLErrors extensions details
    statusDetails CancellationReasons`),
  )('is read from the body in %s', (key) => {
    expect(isHeard({ [key]: { code: 'Throttling' } })).toBe(true);
  });

  test('is a label only if it is text, and four words at most', () => {
    expect(isHeard({ code: 'com.amazon#Throttling of the table' })).toBe(true);
    expect(isHeard({ code: 'Throttling of the old table' })).toBe(false);
    expect(isHeard({ code: ['Throttling'] })).toBe(false);
  });

  test('is not joined up across labels or messages', () => {
    expect(isHeard({ code: 'slow', type: 'down' })).toBe(false);
    expect(isHeard({ status: 403, message: 'Wrong rate', body: 'limit: 5' })).toBe(false);
  });

  test('keeps its digits', () => {
    expect(isHeard({ code: 'slow2down' })).toBe(false);
  });

  test('is not looked for in a function', () => {
    expect(isHeard({ error: function throttle() {} })).toBe(false);
  });

  test.each([
    ['text', String],
    ['bytes', (text: string) => Buffer.from(text)],
  ])('is read from up to 65,536 characters of JSON, as %s', (_form, encode) => {
    const body = (length: number) => encode('{"code":"Throttling"}'.padEnd(length));
    expect(isHeard({ body: body(65_536) })).toBe(true);
    expect(isHeard({ body: body(65_537) })).toBe(false);
  });

  test('is read from the first 65,536 characters of other text', () => {
    expect(isHeard({ status: 403, body: 'Rate limit'.padStart(65_536) + '.' })).toBe(true);
    expect(isHeard({ status: 403, body: 'Rate limit'.padStart(65_537) })).toBe(false);
  });

  test('is read from 200 objects, and from 200 items of a list', () => {
    const after = (count: number, filler: unknown) => [...Array(count).fill(filler), { code: 'Throttling' }];
    // The error and the list are two of them.
    expect(isHeard({ errors: after(197, {}) })).toBe(true);
    expect(isHeard({ errors: after(198, {}) })).toBe(false);
    expect(isHeard({ errors: after(199, null) })).toBe(true);
    expect(isHeard({ errors: after(200, null) })).toBe(false);
  });
});

test.each([
  [{ 'anthropic-ratelimit-input-tokens-reset': '30' }, 30_000],
  [{ 'retry-after-ms': '1.5' }, 2],
  [{ ratelimit: 'remaining=0, limit=100, reset=30' }, 30_000],
])('a 429 with %j has a retry-after of %d ms', (headers, expected) => {
  expect(retryAfterOf(createHttpError(429, headers))).toBe(expected);
});
