// Both Redis clients lose their connection, and reconnect with the same strategy. Needs REDIS_URL.
import { once } from 'node:events';
import { ExponentialBackoffStrategy } from 'backoff-runner';
import { ioredisRetryStrategy, redisReconnectStrategy } from 'backoff-runner/adapters';
import { Redis } from 'ioredis';
import { createClient } from 'redis';

const url = process.env.REDIS_URL ?? 'redis://127.0.0.1:6379';

// A client that gives up never reconnects, so maxAttempts is Infinity.
const strategy = new ExponentialBackoffStrategy(100, Infinity, { maxDelay: 5_000 });

const ioredis = new Redis(url, { retryStrategy: ioredisRetryStrategy(strategy) });
const nodeRedis = createClient({ url, socket: { reconnectStrategy: redisReconnectStrategy(strategy) } });
nodeRedis.on('error', (error: Error) => console.log(`node-redis: ${error.message}`));
await nodeRedis.connect();

const ioredisId = await ioredis.client('ID');
await Promise.all([once(ioredis, 'ready'), nodeRedis.clientKill({ filter: 'ID', id: ioredisId })]);
console.log(`ioredis is back: ${await ioredis.ping()}`);

const nodeRedisId = await nodeRedis.clientId();
await Promise.all([
  new Promise((resolve) => nodeRedis.once('ready', resolve)),
  ioredis.client('KILL', 'ID', nodeRedisId),
]);
console.log(`node-redis is back: ${await nodeRedis.ping()}`);

await Promise.all([ioredis.quit(), nodeRedis.close()]);
