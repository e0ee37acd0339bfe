// One rate limit for a whole fleet, kept in Redis by rate-limiter-flexible. Start several of these. Needs REDIS_URL.
import { BackOffRunner, ExponentialBackoffStrategy } from 'backoff-runner';
import { Redis } from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import { RateLimiterRedis, RateLimiterRes } from 'rate-limiter-flexible';

const redis = new Redis(process.env.REDIS_URL ?? 'redis://127.0.0.1:6379');
// 20 calls in each window of a second, among all the processes.
const fleetLimit = new RateLimiterRedis({
  storeClient: redis,
  keyPrefix: 'partner-api',
  points: 20,
  duration: 1,
});

/** Waiting for a permit consumes no attempt. A Redis error fails the attempt, so every call is counted. */
async function acquirePermit(signal: AbortSignal | undefined): Promise<void> {
  for (;;) {
    try {
      await fleetLimit.consume('all');
      return;
    } catch (rejection) {
      if (!(rejection instanceof RateLimiterRes)) throw rejection;
      await sleep(Math.max(1, rejection.msBeforeNext), undefined, { signal });
    }
  }
}

const runner = new BackOffRunner(new ExponentialBackoffStrategy(100, 5));

function callPartner(job: number): Promise<void> {
  return runner.run(async ({ signal }) => {
    await acquirePermit(signal);
    console.log(`Job ${job} was sent at ${Date.now()}`);
  });
}

await Promise.all(Array.from({ length: 20 }, (_, job) => callPartner(job))).finally(() => redis.quit());
