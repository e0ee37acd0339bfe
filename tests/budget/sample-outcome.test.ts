import { getSampleResult } from '../../src/budget/sample-outcome.js';
import { ErrorClassification } from '../../src/failure/error-classification.js';
import { BudgetRefusedError, RejectedResultError } from '../../src/index.js';
import { type Failure, createFailure } from '../../src/loop/outcome.js';
import { toLabel } from './sample-labels.js';

const getLabel = (...args: Parameters<typeof getSampleResult>) => toLabel(getSampleResult(...args));

test('a value is a success', () => {
  expect(getLabel({ kind: 'success', value: { status: 503 } }, true)).toBe('success');
});

test.each<[Failure['kind'], unknown, boolean, string]>([
  ['callback-failed', { status: 503 }, true, 'success'],
  ['timeout', undefined, false, 'timeout'],
  ['deadline', undefined, false, 'timeout'],
  ['rejected-result', new RejectedResultError({ status: 503 }), false, 'dropped'],
  ['rejected-result', new RejectedResultError('pending'), true, 'success'],
  ['permanent', { status: 503 }, false, 'dropped'],
  ['permanent', 'unknown', true, 'success'],
  ['error', { status: 429 }, false, 'throttled'],
  ['error', new Error('Wrapped', { cause: { status: 429 } }), true, 'throttled'],
  ['rejected-result', new RejectedResultError({ status: 429 }), true, 'throttled'],
  ['error', { status: 400, name: 'ThrottlingException' }, true, 'throttled'],
  ['error', { status: 500 }, true, 'server-error'],
  ['error', { status: 408 }, true, 'timeout'],
  ['error', { status: 504 }, true, 'timeout'],
  ['error', { code: 'ETIMEDOUT' }, true, 'timeout'],
  ['error', { code: 'ECONNRESET' }, true, 'dropped'],
  ['error', 'unknown', true, 'dropped'],
  ['error', 'unknown', false, 'success'],
  ['error', { code: 'TRY_AGAIN' }, true, 'dropped'],
  ['error', { status: 399 }, true, 'dropped'],
  ['error', { status: 400 }, true, 'success'],
  ['error', { status: 499 }, true, 'success'],
  ['error', { status: 501 }, true, 'dropped'],
  ['error', { status: 500, headers: { 'x-should-retry': 'false' } }, false, 'success'],
  ['error', { code: '23505' }, true, 'success'],
  ['error', { error: { statusCode: 400 } }, true, 'success'],
  ['error', { status: 400, name: 'TransactionConflictException' }, true, 'success'],
  ['error', new DOMException('Stop', 'AbortError'), true, 'ignored'],
  ['error', new BudgetRefusedError(), true, 'ignored'],
])('an outcome of the kind %s with %j, retryable %s, shows: %s', (kind, error, retryable, label) => {
  expect(getLabel(createFailure(kind, error), retryable)).toBe(label);
});

test("an abort that didn't come from the caller's signal is a timeout", () => {
  const error = new DOMException('Stop', 'AbortError');
  expect(getLabel({ kind: 'error', error, classification: new ErrorClassification(error, true) }, true)).toBe(
    'timeout',
  );
});
