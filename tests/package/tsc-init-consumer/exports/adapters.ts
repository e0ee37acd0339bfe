import {
  bullmqBackoff,
  bullmqJobOptions,
  ioredisRetryStrategy,
  redisReconnectStrategy,
} from 'backoff-runner/adapters';

export const createAdapters = (strategy: Parameters<typeof bullmqBackoff>[0]) => ({
  strategy,
  backoffStrategy: bullmqBackoff(strategy),
  jobOptions: bullmqJobOptions(strategy),
  retryStrategy: ioredisRetryStrategy(strategy),
  reconnectStrategy: redisReconnectStrategy(strategy),
});
