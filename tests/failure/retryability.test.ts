import { ErrorClassification } from '../../src/failure/error-classification.js';
import type { NoRetryMark } from '../../src/failure/give-ups.js';
import { findNonRetryableReason, type RetryCriteria } from '../../src/failure/retryability.js';
import { createHttpError, failure } from './shapes.js';

const aborted = new DOMException('Stop', 'AbortError');
const streamUpload = failure({ status: 503, config: { data: new ReadableStream() } });

test.each<[string, unknown, RetryCriteria, string | undefined]>([
  ['an unknown error', failure({}), {}, undefined],
  ['a 400', createHttpError(400), {}, 'non-retryable'],
  ['a 400 with retryIf', createHttpError(400), { retryIf: [() => true] }, undefined],
  ['a 400 that matches retryOn', createHttpError(400), { retryOn: [[TypeError, Error]] }, undefined],
  ['a 503 that fails one retryOn', createHttpError(503), { retryOn: [Error, TypeError] }, 'retry-on'],
  [
    'a 503 with neverRetry',
    createHttpError(503),
    { neverRetry: () => true, retryOn: [Error] },
    'never-retry',
  ],
  ['an abort', aborted, {}, 'cancelled'],
  ['an abort with retryCancelled', aborted, { retryCancelled: true }, undefined],
  ['a 404', createHttpError(404), {}, undefined],
  ['a 404 with requireTransient', createHttpError(404), { requireTransient: true }, 'not-transient'],
  ['a 503 with requireTransient', createHttpError(503), { requireTransient: true }, undefined],
  ['a stream upload', streamUpload, {}, 'used-stream'],
  ['a stream upload with recreatesBody', streamUpload, { recreatesBody: true }, undefined],
])('findNonRetryableReason of %s', (_, error, criteria, expected) => {
  expect(findNonRetryableReason(new ErrorClassification(error), criteria)).toBe(expected);
});

test.each<[NoRetryMark, RetryCriteria, string | undefined]>([
  ['permanent', { allowOverlap: true, recreatesBody: true, retryOn: [Error] }, 'permanent'],
  ['still-running', { recreatesBody: true }, 'still-running'],
  ['still-running', { allowOverlap: true }, undefined],
  ['used-stream', { allowOverlap: true }, 'used-stream'],
  ['used-stream', { recreatesBody: true }, undefined],
])('the mark %s with %j gives %s', (mark, criteria, expected) => {
  expect(findNonRetryableReason(new ErrorClassification(createHttpError(503)), criteria, mark)).toBe(
    expected,
  );
});
