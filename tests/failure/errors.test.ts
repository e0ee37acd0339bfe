import { inspect } from 'node:util';
import * as lib from '../../src/index.js';
import { boom } from '../support/tasks.js';

function revoked() {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  return proxy;
}

test.each([
  [new lib.PermanentError(boom), 'PermanentError: boom', boom],
  [new lib.AttemptTimeoutError(50), 'AttemptTimeoutError: The attempt timed out after 50 ms', undefined],
  [
    new lib.AttemptTimeoutError(5, 'Wait'),
    'AttemptTimeoutError: The attempt timed out after 5 ms. Wait',
    undefined,
  ],
  [new lib.TotalTimeoutError(50, boom), 'TotalTimeoutError: The run timed out after 50 ms', boom],
  [new lib.RejectedResultError(1), 'RejectedResultError: retryIfResult rejected the result', undefined],
  [new lib.AttemptsExhaustedError(5, boom), 'AttemptsExhaustedError: Failed after 5 attempts: boom', boom],
  [new lib.AttemptsExhaustedError(1, 'text'), 'AttemptsExhaustedError: Failed after 1 attempt: text', 'text'],
  [new lib.AttemptsExhaustedError(2, null), 'AttemptsExhaustedError: Failed after 2 attempts: null', null],
  [
    new lib.BudgetRefusedError(),
    'BudgetRefusedError: The retry budget rejected a run before its first attempt',
    undefined,
  ],
  [
    new lib.BudgetRefusedError({ runnerName: 'a\nb\u2028', reason: 'maxWait was exceeded' }),
    'BudgetRefusedError: The retry budget rejected a run of "a\\nb\\u2028" before its first attempt: maxWait was exceeded',
    undefined,
  ],
  [new lib.PermanentError(Object.create(null)), 'PermanentError: an object', {}],
  [new lib.PermanentError({ message: revoked() }), 'PermanentError: an object', expect.anything()],
])('%s', (error, text, cause) => {
  expect(String(error)).toBe(text);
  expect(error.cause).toEqual(cause);
});

test('a timeout with no earlier failure has no cause', () => {
  expect(new lib.TotalTimeoutError(50)).not.toHaveProperty('cause');
});

test('a budget key is logged, but is in no text that a framework sends to its client', () => {
  const error = new lib.BudgetRefusedError({ budgetKey: 'tenant-7' });
  expect(error).toMatchObject({ budgetKey: 'tenant-7', statusCode: 503, status: 503, expose: false });
  expect(inspect(error)).toContain('tenant-7');
  expect(`${error.message} ${error.stack}`).not.toContain('tenant-7');
});

test.each(['api', 'rate limit', 'timeout', 'Request was aborted.', 'invalid_api_key'])(
  'a BudgetRefusedError is a transient failure, also with the name, key and reason %j',
  (text) => {
    const error = new lib.BudgetRefusedError({ runnerName: text, budgetKey: text, reason: text });
    expect(lib.isTransientError(error)).toBe(true);
    expect(lib.retryAfterOf(error)).toBeUndefined();
  },
);

test('a rejected result stays out of logs', () => {
  const error = new lib.RejectedResultError({ token: 'hunter2' });
  expect(error.result).toEqual({ token: 'hunter2' });
  expect(inspect(error) + JSON.stringify(error)).not.toContain('hunter2');
});
