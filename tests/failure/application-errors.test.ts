import fc from 'fast-check';
import { getSampleResult } from '../../src/budget/sample-outcome.js';
import { isRetryable, RetryBudget, retryAfterOf } from '../../src/index.js';
import { createFailure } from '../../src/loop/outcome.js';
import { toLabel } from '../budget/sample-labels.js';
import { outcomeOf, useFakeClock } from '../support/clock.js';
import { setUp } from '../support/tasks.js';
import { createHttpError, failure, getCategory } from './shapes.js';

useFakeClock();

function named(name: string, fields: object = {}) {
  const { [name]: ErrorClass } = { [name]: class extends Error {} };
  return Object.assign(new ErrorClass!('Failed'), { name }, fields);
}

const reset = failure({ code: 'ECONNRESET' });
const kubernetes = (code: number, name: string) =>
  failure({ code, body: JSON.stringify({ kind: 'Status', code, details: { name, kind: 'pods' } }) });
const getSampleLabel = (error: unknown) =>
  toLabel(getSampleResult(createFailure('error', error), isRetryable(error)));

test.each<[string, unknown, boolean, string]>([
  ['a BillingApiError around a reset', named('BillingApiError', { cause: reset }), true, 'dropped'],
  ['a BillingError around a 429', named('BillingError', { cause: createHttpError(429) }), true, 'throttled'],
  ['a BillingError alone', named('BillingError'), true, 'dropped'],
  ['a CancelError around a 503', named('CancelError', { cause: createHttpError(503) }), true, 'dropped'],
  ['a CancelError with a 503', named('CancelError', { status: 503 }), true, 'dropped'],
  [
    'a RateLimitError around a 401',
    named('RateLimitError', { cause: createHttpError(401) }),
    false,
    'success',
  ],
  ['a final code around a reset', failure({ code: 'FORBIDDEN', cause: reset }), true, 'dropped'],
  ['a final flag around a reset', failure({ retryable: false, cause: reset }), false, 'success'],
  ['a hopeful flag around a 400', failure({ transient: true, cause: createHttpError(400) }), true, 'success'],
  ['a timeout around an abort', named('TimeoutError', { cause: named('AbortError') }), true, 'timeout'],
  ['a code that starts like MySQL’s', failure({ code: 'NO_DEFAULT_PAYMENT_METHOD' }), true, 'dropped'],
  [
    'an AWS v2 conflict',
    failure({ statusCode: 400, code: 'TransactionConflictException', retryable: false }),
    true,
    'success',
  ],
  [
    'an AWS v2 limit',
    failure({ statusCode: 400, code: 'LimitExceededException', retryable: false }),
    true,
    'success',
  ],
  ['an AWS v2 reset', failure({ code: 'ECONNRESET', retryable: false }), true, 'dropped'],
  ['an AWS v2 timeout', failure({ code: 'ETIMEDOUT', retryable: false }), true, 'timeout'],
  ['a reset that its SDK calls final', failure({ code: 'ECONNRESET', isRetryable: false }), false, 'success'],
  ['an abort during a 429', named('AbortError', { cause: createHttpError(429) }), false, 'ignored'],
  ['a CancelError around a 429', named('CancelError', { cause: createHttpError(429) }), true, 'throttled'],
  ['a CancelError around a 404', named('CancelError', { cause: createHttpError(404) }), false, 'ignored'],
  [
    "got's abort of a 503",
    named('CancelError', { code: 'ERR_CANCELED', response: { statusCode: 503 } }),
    false,
    'ignored',
  ],
  [
    "Boom's 500 on a null violation",
    failure({ code: '23502', output: { statusCode: 500 } }),
    false,
    'success',
  ],
  ["Supabase's 403", failure({ context: { status: 403, headers: {} } }), false, 'success'],
  [
    'the same with a wait',
    failure({ context: { status: 403, headers: { 'retry-after': '1' } } }),
    true,
    'throttled',
  ],
  ["a context of the user's", failure({ code: 'ECONNRESET', context: { status: 400 } }), true, 'dropped'],
  [
    "Apollo 3's body",
    failure({ networkError: { statusCode: 400, result: { code: 'RATELIMITED' } } }),
    true,
    'throttled',
  ],
  ['a SlowDown with a prefix', failure({ status: 400, code: 'S3.SlowDown' }), true, 'success'],
  ['a 409 about billing-api', kubernetes(409, 'billing-api'), true, 'success'],
  ['a 422 about busybox', kubernetes(422, 'busybox'), false, 'success'],
  ['a 422 about ratelimit', kubernetes(422, 'ratelimit'), false, 'success'],
  ['a full room', failure({ status: 422, code: 'room_capacity_exceeded' }), true, 'success'],
  ['a corporate limit', failure({ status: 422, code: 'corporate_limit_exceeded' }), true, 'success'],
  ['a high rate of interest', failure({ status: 422, code: 'interest_rate_too_high' }), true, 'success'],
  ['an old password', failure({ status: 401, code: 'temporary_password_expired' }), false, 'success'],
  ['a credit limit', failure({ status: 402, code: 'credit_limit_exceeded' }), false, 'success'],
  ['a login that is rate limited', failure({ status: 401, code: 'rate_limited' }), false, 'success'],
  ['a 401 that is to be retried', failure({ status: 401, retryable: true }), true, 'success'],
  ["grammY's 403", failure({ error_code: 403 }), false, 'success'],
  ["Telegraf's 429", failure({ response: { error_code: 429 } }), true, 'throttled'],
  ['an error_code beside a status', failure({ error_code: 403, response: { status: 503 } }), true, 'dropped'],
  ['an error_code that is no status', failure({ error_code: 301 }), true, 'dropped'],
  ["Meta's 403", failure({ status: 403, body: { error: { is_transient: true } } }), true, 'success'],
  ['a transient thing in a 503', failure({ status: 503, data: { transient: false } }), true, 'dropped'],
  ['a flag that is no boolean', failure({ status: 400, retryable: 'no' }), false, 'success'],
  ["Apollo 4's body", failure({ statusCode: 400, bodyText: '{"code":"RATELIMITED"}' }), true, 'throttled'],
  [
    "ioredis's abort",
    failure({ name: 'AbortError' }, 'Command aborted due to connection close'),
    true,
    'dropped',
  ],
])('%s', (_, error, isRetried, label) => {
  expect({ isRetried: isRetryable(error), label: getSampleLabel(error) }).toEqual({ isRetried, label });
});

test.each([
  'isRetryable',
  'retryable',
  'is_retryable',
  'retriable',
  'isTransient',
  'transient',
  'is_transient',
])('the flag %s outranks a status', (key) => {
  expect(isRetryable(failure({ status: 400, [key]: true }))).toBe(true);
  expect(isRetryable(failure({ status: 503, [key]: false }))).toBe(false);
});

test.each(
  `insufficient_credit INSUFFICIENT_CREDIT_BALANCE insufficient_balance billingTierLimitExceeded billing_required
  billing_hard_limit_reached billingNotEnabled dailyLimitExceeded402 daily_limit_reached spend_limit_reached
  credit_balance_exhausted organization_usage_limit_exceeded api_key_spend_limit_exceeded project_spend_limit_exceeded
  com.amazonaws.dynamodb.v20120810#ConditionalCheckFailedException`.split(/\s+/),
)('%s is final as a whole code, even on a 429', (code) => {
  expect(isRetryable(failure({ status: 429, code }))).toBe(false);
  expect(isRetryable(failure({ status: 429, code: `${code}_soon` }))).toBe(true);
});

test.each(
  `Throttled ThrottlingException throttle userRateLimitExceeded RATELIMITED TooManyRequests toomanyrequests
  ProvisionedThroughputExceededException RequestLimitExceeded RequestRateTooLarge RateExceeded SlowDown slowdown
  RESOURCE_EXHAUSTED resourceexhausted rateexceeded`.split(/\s+/),
)('%s plainly says that we are too fast', (code) => {
  expect(getCategory(failure({ status: 400, code }))).toBe('throttled');
});

test.each(
  `RetryLater retrylater TryAgain tryagain NotReady notready RequestTimeout requesttimeout ServiceUnavailable
  serviceunavailable Unavailable limitexceeded MyRateExceeded myratetoohigh MyResourceExhausted myresourceexhausted
  myratelimit myslowdown InProgress inprogress NotComplete notcomplete SQLITE_BUSY`.split(/\s+/),
)('%s earns a retry, and shows that the service is up', (code) => {
  expect(getCategory(failure({ status: 400, code }))).toBe('retry-advised');
});

test('a status is found under each common key, on the error or one level down', () => {
  for (const key of ['status', 'statusCode', 'status_code', 'httpStatus', 'httpStatusCode', 'httpCode']) {
    const holders = ['response', 'error', 'output', 'meta', 'res', 'networkError'];
    const errors = [{ [key]: 403 }, ...holders.map((holder) => ({ [holder]: { [key]: 403 } }))];
    expect(errors.filter((fields) => isRetryable(failure(fields)))).toEqual([]);
  }
});

test.each<[object, number | undefined]>([
  [{ error_code: 429, parameters: { retry_after: 30 } }, 30_000],
  [{ status: 429, data: { global: false, retry_after: 1.5 } }, 1_500],
  [{ status: 429, data: { retry_after_ms: 1_500 } }, 1_500],
  [{ status: 429, data: { retry_after_seconds: 2 } }, 2_000],
  [{ status: 429, data: { retry_after: 30 } }, undefined],
])('%j has a retry-after of %s ms', (fields, wait) => {
  expect(retryAfterOf(failure(fields))).toBe(wait);
});

test.each(['13:00:30 GMT+0100 (Central European Standard Time)', '07:00:30 EST', '13:00:30 GMT+1'])(
  'a date that ends in %s is read in its zone',
  (time) => {
    const headers = { date: 'Sat, 02 Jan 2027 12:00:00 GMT', 'retry-after': `Sat Jan 02 2027 ${time}` };
    expect(retryAfterOf(createHttpError(429, headers))).toBe(30_000);
  },
);

test.each([
  ['a 422', failure({ status: 422, code: 'room_capacity_exceeded' })],
  ['an error with no status', named('RoomCapacityError')],
])('a label in %s that the filters reject opens no breaker', async (_, error) => {
  const budget = new RetryBudget({ maxWait: 0 });
  const { runner } = setUp({ budget, retryIf: () => false });
  for (let call = 0; call < 30; call++) await outcomeOf(runner.run(() => Promise.reject(error)));
  expect(budget.status().state).toBe('healthy');
});

describe('ordinary business words', () => {
  const WORDS =
    `billing order credit balance insufficient daily spend limit exceeded room capacity busy temporary
    payment default no forbidden cancel conflict validation rate corporate timeout session unavailable overload
    conditional check failed request bad quota throttle connection`.split(/\s+/);
  const phrase = fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 3 });
  const className = phrase.map(
    (words) => words.map((w) => w[0]!.toUpperCase() + w.slice(1)).join('') + 'Error',
  );
  /** Led by a word of the user's own, so that it is no vendor's whole code. */
  const code = phrase.map((words) => ['hotel', ...words].join('_'));
  const holds = (property: fc.IProperty<unknown[]>) => fc.assert(property, { seed: 1, numRuns: 500 });

  test("change nothing in a wrapper's name or code", () => {
    const cause = fc.constantFrom<unknown>(
      reset,
      ...[400, 401, 404, 429, 500, 503].map((status) => createHttpError(status)),
    );
    holds(
      fc.property(className, code, cause, (name, code, cause) => {
        // An abort passes on only a cause that will pass.
        fc.pre(name !== 'CancelError');
        expect(getCategory(named(name, { code, cause }))).toBe(getCategory(cause));
      }),
    );
  });

  test("change nothing in a resource's name", () => {
    holds(
      fc.property(phrase, fc.constantFrom(403, 404, 409, 422, 503), (words, status) => {
        expect(getCategory(kubernetes(status, words.join('-')))).toBe(getCategory(kubernetes(status, 'web')));
      }),
    );
  });

  test('make no error non-retryable', () => {
    holds(
      fc.property(className, code, fc.constantFrom(undefined, 404, 409, 429, 503), (name, code, status) => {
        fc.pre(name !== 'CancelError');
        expect(isRetryable(named(name, { code, status }))).toBe(true);
      }),
    );
  });

  test('earn a 401 or a 402 no retry, and make no other 4xx an outage', () => {
    holds(
      fc.property(className, code, fc.constantFrom(400, 401, 402, 403, 409, 422), (name, code, status) => {
        const error = named(name, { code, status });
        const saysTooFast = /rate_?limit|throttle|request_?(rate|limit)/i.test(`${name} ${code}`);
        if (status === 401 || status === 402) expect(isRetryable(error)).toBe(false);
        else if (!saysTooFast) expect(getSampleLabel(error)).toBe('success');
      }),
    );
  });
});
