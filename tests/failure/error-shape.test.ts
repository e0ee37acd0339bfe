import { isTransactionConflict } from '../../src/adapters/index.js';
import { isRetryable } from '../../src/failure/classifiers.js';
import { getField, getStatus } from '../../src/failure/error-shape.js';
import { summarizeError } from '../../src/failure/error-summary.js';
import { isSafeToRetry, isTransientError, retryAfterOf } from '../../src/http/index.js';
import { PermanentError, RejectedResultError } from '../../src/index.js';
import { createHttpError, failure, wrapped } from './shapes.js';

test.each([
  [{ status: 300 }, 300],
  [{ statusCode: 599 }, 599],
  [{ status: 'RESOURCE_EXHAUSTED', response: { status: 429 } }, 429],
  [{ response: { statusCode: 503 } }, 503],
  [{ $metadata: { httpStatusCode: 503 } }, 503],
  [{ status: 100, headers: {} }, 100],
  [{ status: 0, headers: {} }, undefined],
  [{ status: '503' }, undefined],
  [{ status: 600 }, undefined],
  [{ status: 1 }, undefined],
  [{ status: 127 }, undefined],
  [{ status: 255 }, undefined],
  [{ httpStatus: 401 }, 401],
  [{ statusCode: 'UNAUTHORIZED', httpStatus: 401 }, 401],
  [{ status_code: 7, httpCode: 503 }, 503],
  [{ code: 429 }, 429],
  [{ code: 403, body: {} }, 403],
  [{ code: 400, headers: {} }, 400],
  [{ code: 426 }, undefined],
  [{ code: 112, headers: {} }, undefined],
  [{ response: { code: 401 } }, 401],
  [{ error: { statusCode: 400 } }, 400],
  [{ error: { status: 400 } }, 400],
])('the HTTP status of %j is %s', (error, expected) => {
  expect(getStatus(error)).toBe(expected);
});

test('the error and nine causes are read', () => {
  const buried = (depth: number): unknown => (depth ? wrapped(buried(depth - 1)) : createHttpError(503));
  expect(isTransientError(buried(9))).toBe(true);
  expect(isTransientError(buried(10))).toBe(false);
});

function refuse(): never {
  throw new Error('Unreadable');
}

const withBroken = (field: string, error: object) => Object.defineProperty(error, field, { get: refuse });

function revoked() {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  return proxy;
}

function cycle() {
  const error = new AggregateError([]);
  error.errors.push(error);
  return Object.assign(error, { cause: error });
}

describe.each<[string, () => unknown]>([
  ...['name', 'message', 'cause', 'code', 'status', 'response', 'headers', 'config'].map(
    (field): [string, () => unknown] => [`an error whose ${field} throws`, () => withBroken(field, {})],
  ),
  ['headers that throw', () => ({ headers: { get: refuse } })],
  ['a revoked Proxy', revoked],
  ['an error that one caused', () => wrapped(revoked())],
  ['a cycle', cycle],
  ['a Proxy whose every field throws', () => new Proxy({}, { get: refuse })],
  ['a symbol', Symbol],
])('%s', (_kind, make) => {
  test('is an unknown error', () => {
    const error = make();
    expect(isRetryable(error)).toBe(true);
    expect(isTransientError(error)).toBe(false);
    expect(isSafeToRetry(error)).toBe(false);
    expect(isTransactionConflict(error)).toBe(false);
    expect(retryAfterOf(error)).toBeUndefined();
  });

  test('can be summarised and wrapped', () => {
    const error = make();
    expect(summarizeError(error)).toMatchObject({ code: undefined, status: undefined });
    expect(new PermanentError(error).cause === error).toBe(true);
  });
});

test('what can be read of such an error still counts', () => {
  expect(isRetryable(withBroken('cause', createHttpError(401)))).toBe(false);
  expect(isRetryable(withBroken('name', wrapped(createHttpError(401))))).toBe(false);
  expect(summarizeError(withBroken('name', failure({ code: 'EPIPE' })))).toEqual({ code: 'EPIPE' });
});

test('getField reads any value', () => {
  expect(getField(new Response(null, { status: 404 }), 'status')).toBe(404);
  expect(getField('text', 'length')).toBe(4);
  expect(getField(null, 'name')).toBeUndefined();
  expect(getField(revoked(), 'name')).toBeUndefined();
});

test.each([
  [wrapped(failure({ code: 'EPIPE', status: 502 })), { name: 'Error', code: 'EPIPE', status: 502 }],
  [{ code: 14 }, { code: '14' }],
  [new (class RateLimitError extends Error {})(), { name: 'RateLimitError' }],
  [new (class extends Error {})(), { name: 'Error' }],
  [{ name: 'x'.repeat(64), code: 'x'.repeat(65) }, { name: 'x'.repeat(64) }],
  [{ name: 'https://example.com', code: ['EPIPE'] }, {}],
  [{ name: 'A sentence' }, {}],
  [new RejectedResultError({ code: '493817' }), { name: 'RejectedResultError' }],
])('the summary of %j is %j', (error, expected) => {
  expect(summarizeError(error)).toEqual(expected);
});
