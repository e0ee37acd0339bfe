import { Redis } from 'ioredis';
import { createClient } from 'redis';
import { ioredisRetryStrategy, redisReconnectStrategy } from '../../src/adapters/index.js';
import { type AbstractBackoffStrategy, ExponentialBackoffStrategy } from '../../src/index.js';
import { runServiceExample } from '../support/subprocess.js';
import { exact } from '../support/tasks.js';
import { startRedis, waitUntil } from './servers.js';

let redis: Awaited<ReturnType<typeof startRedis>>;
beforeEach(async () => (redis = await startRedis()));
afterEach(() => redis?.stop());

const CLIENTS = {
  async ioredis(strategy: AbstractBackoffStrategy) {
    const client = new Redis(redis.url, { retryStrategy: ioredisRetryStrategy(strategy) }).on(
      'error',
      () => {},
    );
    await client.ping();
    return {
      ping: () => client.ping(),
      hasEnded: () => client.status === 'end',
      close: () => client.disconnect(),
    };
  },
  async 'node-redis'(strategy: AbstractBackoffStrategy) {
    const client = createClient({
      url: redis.url,
      socket: { reconnectStrategy: redisReconnectStrategy(strategy) },
    });
    await client.on('error', () => {}).connect();
    return { ping: () => client.ping(), hasEnded: () => !client.isOpen, close: () => client.destroy() };
  },
};

function getDelays(strategy: AbstractBackoffStrategy) {
  const { results } = jest.spyOn(strategy, 'delayFor').mock;
  return () => results.map(({ value }) => value);
}

describe.each(Object.entries(CLIENTS))('%s', (_name, connect) => {
  test("reconnects on the strategy's schedule after the server is killed and restarted", async () => {
    const strategy = new ExponentialBackoffStrategy(20, Infinity, { ...exact, maxDelay: 160 });
    const schedule = getDelays(strategy);
    const client = await connect(strategy);
    await redis.kill();
    await waitUntil(() => schedule().length >= 6);
    await redis.restart();
    expect(await client.ping()).toBe('PONG');
    client.close();
    expect(schedule().slice(0, 6)).toEqual([20, 40, 80, 160, 160, 160]);
  });

  test('ends when the strategy gives up', async () => {
    const strategy = new ExponentialBackoffStrategy(20, 3, exact);
    const schedule = getDelays(strategy);
    const client = await connect(strategy);
    await redis.kill();
    await waitUntil(client.hasEnded);
    expect(schedule()).toEqual([20, 40, undefined]);
  });
});

describe('node-redis', () => {
  const hourly = redisReconnectStrategy(new ExponentialBackoffStrategy(3_600_000, Infinity));

  test.each([
    ['its own default', undefined],
    ['the adapter', hourly],
  ])('with %s, stays closed once socketTimeout finds it idle', async (_name, reconnectStrategy) => {
    const onReconnecting = jest.fn();
    const client = createClient({ url: redis.url, socket: { socketTimeout: 1_000, reconnectStrategy } });
    await client
      .on('error', () => {})
      .on('reconnecting', onReconnecting)
      .connect();
    await waitUntil(() => !client.isOpen || onReconnecting.mock.calls.length > 0);
    client.destroy();
    expect(onReconnecting).not.toHaveBeenCalled();
  });

  test("makes its first reconnection at once, whatever the strategy's delay", async () => {
    const client = createClient({ url: redis.url, socket: { reconnectStrategy: hourly } });
    await client.on('error', () => {}).connect();
    const firstId = await client.clientId();
    const ready = new Promise((resolve) => client.once('ready', resolve));
    await client.sendCommand(['CLIENT', 'KILL', 'ID', `${firstId}`, 'SKIPME', 'no']);
    await ready;
    expect(await client.clientId()).toBeGreaterThan(firstId);
    client.destroy();
  });
});

test.each([
  ['redis.ts', /ioredis is back: PONG[^]*node-redis is back: PONG/],
  ['bullmq.ts', /^Sent at attempt 3\n$/],
])('the example %s runs', async (name, output) => {
  expect((await runServiceExample(name, { REDIS_URL: redis.url })).stdout).toMatch(output);
});
