import { Readable } from 'node:stream';
import { isRetryable } from '../../src/failure/classifiers.js';
import { isRepeatable } from '../../src/failure/sent-request.js';
import { isSafeToRetry, isTransientError } from '../../src/http/index.js';
import { failure, wrapped } from './shapes.js';

const unavailable = (fields: object) => wrapped(failure({ status: 503, ...fields }));
const KEYED = { 'Idempotency-Key': 'order-1' };

test.each(['GET', 'HEAD', 'OPTIONS', 'PUT', 'delete', 'QUERY'])('%s is repeatable', (method) => {
  expect(isRepeatable(method, undefined)).toBe(true);
});

test('a POST with no headers is not repeatable', () => {
  expect(isRepeatable('POST', undefined)).toBe(false);
});

test.each(['order-1', 0, ['order-1']])('%j is a key', (key) => {
  expect(isRepeatable('POST', { 'Idempotency-Key': key })).toBe(true);
});

test.each([[undefined], [null], [false], [''], [' '], ['undefined'], ['null'], [[]]])(
  '%j is no key',
  (key) => {
    expect(isRepeatable('POST', { 'Idempotency-Key': key })).toBe(false);
  },
);

test.each([
  ["axios's GET", { config: { method: 'get' } }, true],
  ["axios's POST that became a GET", { config: { method: 'post' }, request: { method: 'GET' } }, false],
  ["ky's keyed POST", { request: { method: 'POST', headers: new Headers(KEYED) } }, true],
  ["got's GET", { options: { method: 'GET' }, request: { redirectUrls: [] } }, true],
  ["got's GET after a redirect", { options: { method: 'GET' }, request: { redirectUrls: ['/b'] } }, false],
  [
    'the same with a key',
    { options: { method: 'GET', headers: KEYED }, request: { redirectUrls: ['/b'] } },
    true,
  ],
  ["got's PUT after a redirect", { options: { method: 'PUT' }, request: { redirectUrls: ['/b'] } }, true],
  ['a GET that was refused', { status: 404, config: { method: 'get' } }, false],
  ['a request that is not shown', {}, false],
])('isSafeToRetry of %s', (_request, fields, expected) => {
  expect(isSafeToRetry(unavailable(fields))).toBe(expected);
});

describe.each([
  ['axios', (data: unknown) => ({ config: { method: 'put', data } })],
  ['gaxios', (body: unknown) => ({ config: { method: 'PUT', body } })],
  ['got and ky', (body: unknown) => ({ options: { method: 'PUT', body } })],
  ['Octokit', (body: unknown) => ({ request: { method: 'PUT', body } })],
])('the body of a request by %s', (_client, sending) => {
  test.each([
    ['a Node stream', Readable.from([]), false],
    ['a web stream', new ReadableStream(), false],
    ['an iterator', ['chunk'].values(), false],
    ['text', 'text', true],
    ['bytes', Buffer.of(1), true],
    ['a Blob', new Blob(['text']), true],
    ['an object with such fields', { pipe: '|', next: 2 }, true],
  ])('%s', (_kind, body, repeated) => {
    const error = unavailable(sending(body));
    expect(isRetryable(error)).toBe(repeated);
    expect(isSafeToRetry(error)).toBe(repeated);
    expect(isTransientError(error)).toBe(true);
  });
});

test.each([
  ['a fetch Request', { request: new Request('https://example.com', { method: 'PUT', body: 'text' }) }],
  [
    "got's FormData",
    { options: { method: 'PUT', body: new ReadableStream() }, request: { _nativeFormDataBody: {} } },
  ],
])('%s only shows its body as a stream', (_kind, fields) => {
  expect(isSafeToRetry(unavailable(fields))).toBe(true);
});
