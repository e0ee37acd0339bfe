import { createRetryingFetch } from '../../src/http/index.js';
import { BackOffRunner, NoWaitingBackoffStrategy } from '../../src/index.js';

test('valid lists are accepted', () => {
  const options = { methods: ['post'], statuses: [409] };
  expect(createRetryingFetch(new BackOffRunner(new NoWaitingBackoffStrategy(1)), options)).toEqual(
    expect.any(Function),
  );
});

test.each([
  [{ methods: 'GET' }, 'methods must be an array; received "GET"'],
  [{ methods: ['GET,PUT'] }, 'methods[0] must be an HTTP method; received "GET,PUT"'],
  [{ statuses: [500, '503'] }, 'statuses[1] must be an HTTP status; received "503"'],
  [{ statuses: [5] }, 'statuses[0] must be an HTTP status; received 5'],
  [{ retries: 3 }, 'Unknown option "retries"'],
])('%j is rejected', (options, message) => {
  expect(() =>
    createRetryingFetch(new BackOffRunner(new NoWaitingBackoffStrategy(1)), options as never),
  ).toThrow(message);
});

test('a strategy in place of a runner is rejected', () => {
  expect(() => createRetryingFetch(new NoWaitingBackoffStrategy(1) as never)).toThrow(
    'runner must be a BackOffRunner',
  );
});
