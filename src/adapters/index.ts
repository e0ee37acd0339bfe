export { bullmqBackoff, type BullmqBackoffOptions, bullmqJobOptions } from './bullmq.js';
export { isTransactionConflict } from './postgres.js';
export { ioredisRetryStrategy, redisReconnectStrategy } from './redis.js';

// Loads the main entry point's types, so that a consumer's declarations can name them.
export type {} from '../index.js';
