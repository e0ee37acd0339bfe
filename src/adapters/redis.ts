import type { AbstractBackoffStrategy } from '../strategies/abstract-backoff-strategy.js';
import { MAX_TIMER_DELAY } from '../time/timer.js';
import { checkStrategy } from './check-strategy.js';

/** For ioredis's `retryStrategy`. A client that gives up stays closed, so prefer `maxAttempts: Infinity`. */
export function ioredisRetryStrategy(strategy: AbstractBackoffStrategy): (times: number) => number | null {
  checkStrategy(strategy);
  return (times) => getTimerDelay(strategy, times) ?? null;
}

/**
 * For node-redis's `socket.reconnectStrategy`. A client that gives up stays closed, so prefer `maxAttempts: Infinity`.
 * Like the client's own default, it doesn't reopen a connection that `socketTimeout` closed as idle.
 */
export function redisReconnectStrategy(
  strategy: AbstractBackoffStrategy,
): (retries: number, cause?: unknown) => number | false {
  checkStrategy(strategy);
  return (retries, cause) => (wasIdle(cause) ? false : (getTimerDelay(strategy, retries + 1) ?? false));
}

/** The `name` of node-redis's errors is "Error". */
function wasIdle(cause: unknown): boolean {
  return (cause as Error | undefined)?.constructor.name === 'SocketTimeoutError';
}

/** Both clients pass the delay directly to `setTimeout`, so it is capped. */
function getTimerDelay(strategy: AbstractBackoffStrategy, attempt: number): number | undefined {
  const delay = strategy.delayFor(attempt);
  return delay && Math.min(delay, MAX_TIMER_DELAY);
}
