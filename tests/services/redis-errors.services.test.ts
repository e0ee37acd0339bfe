import { OUTAGE, useClients } from '../failure/real/driver.js';
import { freePort } from '../support/http-server.cjs';
import { startRedis } from './servers.js';

const { call } = useClients('data-clients.mjs');

let redis: Awaited<ReturnType<typeof startRedis>>;
beforeAll(async () => (redis = await startRedis()));
afterAll(() => redis.stop());

test.each([{ maxRetriesPerRequest: 1 }, { enableOfflineQueue: false }])(
  'ioredis with %j: a refused connection is an outage',
  async (settings) => {
    const options = { settings, command: ['PING'], withBudget: true };
    expect(await call('ioredis', `redis://127.0.0.1:${await freePort()}`, options)).toMatchObject(OUTAGE);
  },
);

test("ioredis's command timeout is an outage", async () => {
  const options = { settings: { commandTimeout: 100 }, command: ['BLPOP', 'queue', 0], withBudget: true };
  expect(await call('ioredis', redis.url, options)).toMatchObject(OUTAGE);
});

test.each([
  ['during a command', false],
  ['before a command, with no offline queue', true],
])('node-redis: a connection that closes %s is an outage', async (_time, disableOfflineQueue) => {
  expect(await call('node-redis', redis.url, { disableOfflineQueue, withBudget: true })).toMatchObject(
    OUTAGE,
  );
});
