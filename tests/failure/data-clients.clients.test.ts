import { freePort } from '../support/http-server.cjs';
import { ANSWERED, OUTAGE, REJECTED, useClients } from './real/driver.js';
import { startKafkaBroker } from './real/kafka-broker.js';
import { startMongoServer } from './real/mongo-server.js';

const { call } = useClients('data-clients.mjs');

describe.each([0, 1])('kafkajs with %d retries of its own', (retries) => {
  const options = { retries, withBudget: true };

  test.each([
    ['MESSAGE_TOO_LARGE', 10, REJECTED],
    ['TOPIC_AUTHORIZATION_FAILED', 29, REJECTED],
    ['INVALID_RECORD', 87, REJECTED],
    ['NOT_LEADER_FOR_PARTITION', 6, OUTAGE],
    ['NOT_ENOUGH_REPLICAS', 19, OUTAGE],
    ['BROKER_NOT_AVAILABLE', 8, OUTAGE],
    ['a closed connection', 'close', OUTAGE],
  ] as const)('%s', async (_name, failure, expected) => {
    const { url, stop } = await startKafkaBroker(failure);
    expect(await call('kafkajs', url, options).finally(stop)).toMatchObject(expected);
  });

  test('a refused connection has the category unavailable', async () => {
    expect(await call('kafkajs', `kafka://127.0.0.1:${await freePort()}`, options)).toMatchObject(OUTAGE);
  });

  test('an invalid argument is not retried', async () => {
    const { url, stop } = await startKafkaBroker(0);
    expect(await call('kafkajs', url, { ...options, topic: '' }).finally(stop)).toMatchObject(REJECTED);
  });
});

describe('mongodb', () => {
  test.each([
    ['InterruptedAtShutdown', 11600, OUTAGE],
    ['InterruptedDueToReplStateChange', 11602, OUTAGE],
    ['NotPrimaryOrSecondary', 13436, OUTAGE],
    ['Unauthorized', 13, REJECTED],
    ['AuthenticationFailed', 18, REJECTED],
    ['DocumentValidationFailure', 121, REJECTED],
    ['DuplicateKey', 11000, ANSWERED],
  ])('%s', async (_name, code, expected) => {
    const { url, stop } = await startMongoServer(code);
    expect(await call('mongodb', url, { withBudget: true }).finally(stop)).toMatchObject(expected);
  });

  test('a refused connection has the category unavailable', async () => {
    const url = `mongodb://127.0.0.1:${await freePort()}`;
    expect(await call('mongodb', url, { withBudget: true })).toMatchObject(OUTAGE);
  });
});
