import {
  bullmqBackoff,
  bullmqJobOptions,
  ioredisRetryStrategy,
  redisReconnectStrategy,
} from '../../src/adapters/index.js';
import { LinearBackoffStrategy } from '../../src/index.js';
import { exact } from '../support/tasks.js';

const strategy = new LinearBackoffStrategy(100, 3, exact);

test('each library gets its own count and its own give-up value', () => {
  expect([1, 2, 3].map((times) => ioredisRetryStrategy(strategy)(times))).toEqual([100, 200, null]);
  expect([0, 1, 2].map((retries) => redisReconnectStrategy(strategy)(retries))).toEqual([100, 200, false]);
  expect([1, 2, 3].map((made) => bullmqBackoff(strategy)(made))).toEqual([100, 200, -1]);
});

test('a Redis client is never given a delay that overflows its timer', () => {
  const endless = new LinearBackoffStrategy(2 ** 31, Infinity, exact);
  expect(ioredisRetryStrategy(endless)(1)).toBe(2 ** 31 - 1);
  expect(redisReconnectStrategy(endless)(1)).toBe(2 ** 31 - 1);
});

class SocketTimeoutError extends Error {}
class ConnectionTimeoutError extends Error {}

test('node-redis stays closed after an idle timeout, and after no other', () => {
  expect(redisReconnectStrategy(strategy)(0, new SocketTimeoutError())).toBe(false);
  expect(redisReconnectStrategy(strategy)(0, new ConnectionTimeoutError())).toBe(100);
});

test.each([bullmqBackoff, bullmqJobOptions, ioredisRetryStrategy, redisReconnectStrategy])(
  '%p refuses a strategy that cannot give a delay at once',
  (adapter) => {
    expect(() => adapter({ backOff() {} } as never)).toThrow(
      'strategy must be an AbstractBackoffStrategy; received an object',
    );
  },
);
