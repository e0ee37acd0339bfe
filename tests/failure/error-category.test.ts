import { TotalTimeoutError } from '../../src/index.js';
import { createHttpError, failure, getCategory } from './shapes.js';

const aborted = new DOMException('Stop', 'AbortError');
const reset = failure({ code: 'ECONNRESET' });

test.each<[string, unknown, string]>([
  ['a run that ran out of time after a 401', new TotalTimeoutError(50, createHttpError(401)), 'timeout'],
  [
    'a lost connection that the server says not to retry',
    failure({ cause: reset, headers: { 'x-should-retry': 'false' } }),
    'non-retryable',
  ],
  ['throttling with no status', failure({ code: 'RateLimitExceeded' }), 'throttled'],
  ['throttling that is flagged as final', failure({ code: 'Throttling', permanent: true }), 'throttled'],
  ['a lost connection around an abort', failure({ code: 'ECONNRESET', cause: aborted }), 'unavailable'],
  ['a wrong request around an abort', failure({ code: 'BAD_REQUEST', cause: aborted }), 'cancelled'],
  ["openai's timeout, minified", failure({ cause: aborted }, 'Request timed out.'), 'timeout'],
  ['a flag alone', failure({ retryable: true }), 'unavailable'],
  ['a flag on a timeout', failure({ retryable: true, code: 'ETIMEDOUT' }), 'timeout'],
  [
    "a 400 of the user's that is named like an abort",
    failure({ name: 'CancelError', status: 400 }),
    'non-retryable',
  ],
  ['a 500 with a final code', failure({ status: 500, code: 'insufficient_quota' }), 'server-error'],
  ['a validation error', failure({ name: 'ValidationError' }), 'client-error'],
  [
    'a validation error with text as its cause',
    failure({ name: 'ValidationError', cause: 'x' }),
    'client-error',
  ],
  ['a validation error around another', failure({ name: 'ValidationError', cause: failure({}) }), 'unknown'],
  ['a class that is named like a final code', failure({ name: 'BAD_REQUEST' }), 'unknown'],
  ["MySQL's wrong value", failure({ code: 'ER_WRONG_VALUE' }), 'non-retryable'],
  ['a code that only ends like a spent quota', failure({ code: 'fixed_insufficient_quota' }), 'unknown'],
])('the category of %s', (_, error, category) => {
  expect(getCategory(error)).toBe(category);
});
