import { isRetryable } from '../../src/index.js';
import { failure } from './shapes.js';

const createRequest = (body: RequestInit['body'] | undefined, contentType?: string) =>
  new Request('https://example.com', {
    method: 'PUT',
    body: body ?? null,
    duplex: 'half',
    headers: contentType ? { 'content-type': contentType } : {},
  });

const createReset = (request: object) => failure({ code: 'ECONNRESET', request });

test.each([
  ['no body', undefined, undefined, true],
  ['text', 'text', undefined, true],
  ['bytes', Uint8Array.of(1), 'image/png', true],
  ['a stream', new Blob(['text']).stream(), undefined, false],
  ['a stream of JSON', new Blob(['{}']).stream(), 'application/json', false],
])('a used Request with %s', async (_body, body, contentType, expected) => {
  const request = createRequest(body, contentType);
  await request.text();
  expect(isRetryable(createReset(request))).toBe(expected);
});

test.each([
  ['application/json', true],
  ['text/plain;charset=UTF-8', true],
  ['application/x-www-form-urlencoded;charset=utf-8', true],
  ['application/jsonl', false],
  ['x-application/json', false],
  ['x-text/plain;charset=UTF-8', false],
  ['text/plain;charset=UTF-8;x', false],
  ['text/plain', false],
  [undefined, false],
])('where only the content type %s is known, a retry is %s', (contentType, expected) => {
  const unused = createRequest(Uint8Array.of(1), contentType);
  expect(isRetryable(createReset(unused))).toBe(expected);
  expect(unused.bodyUsed).toBe(false);

  const ofAnotherRuntime = { body: new ReadableStream(), bodyUsed: true, headers: unused.headers };
  expect(isRetryable(createReset(ofAnotherRuntime))).toBe(expected);
});

test("the body in an error's options outranks its Request", () => {
  const request = createRequest(Uint8Array.of(1));
  expect(isRetryable(failure({ status: 503, request, options: { body: Uint8Array.of(1) } }))).toBe(true);
});
