import { ErrorClassification } from '../../src/failure/error-classification.js';
import { RejectedResultError, TotalTimeoutError } from '../../src/index.js';
import { createHttpError, failure, wrapped } from './shapes.js';

const headers = { 'retry-after': '2' };

test.each<[string, unknown, unknown]>([
  ['an error', createHttpError(429, headers), headers],
  ['the first cause that has any', wrapped(failure({ headers, cause: createHttpError(500) })), headers],
  [
    'the cause of an error with null headers',
    failure({ headers: null, cause: failure({ headers }) }),
    headers,
  ],
  ['a rejected result', new RejectedResultError({ status: 429, headers }), headers],
  ['a total timeout after a response', new TotalTimeoutError(50, createHttpError(429, headers)), undefined],
  ['a string', 'boom', undefined],
])('the headers of %s', (_, error, expected) => {
  expect(new ErrorClassification(error).headers).toBe(expected);
});

test.each([
  ['2', 'throttled', 2_000],
  [undefined, 'non-retryable', undefined],
])('Retry-After: %s is read once for both the category and the delay', (value, category, retryAfter) => {
  const get = jest.fn((name: string) => (name === 'retry-after' ? value : undefined));
  const classification = new ErrorClassification(createHttpError(403, { get }));

  expect(classification.category).toBe(category);
  expect(classification.retryAfter).toBe(retryAfter);
  expect(get.mock.calls.filter(([name]) => name === 'retry-after')).toHaveLength(1);
});
