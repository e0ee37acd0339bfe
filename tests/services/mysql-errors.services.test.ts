import { type Connection, createConnection } from 'mysql2/promise';
import { ANSWERED, CONFLICT, OUTAGE, REJECTED, useClients } from '../failure/real/driver.js';
import { startMariadb } from './mariadb.js';

const { call } = useClients('data-clients.mjs');

let server: Awaited<ReturnType<typeof startMariadb>>;
let admin: Connection;

beforeAll(async () => {
  server = await startMariadb();
  admin = await createConnection({ uri: server.url, multipleStatements: true });
  await admin.query(`
    CREATE DATABASE shop;
    CREATE TABLE shop.items (id int PRIMARY KEY, size int NOT NULL CHECK (size > 0));
    INSERT INTO shop.items VALUES (1, 1), (2, 1);
    CREATE USER reader, unprivileged;
    GRANT SELECT ON shop.* TO reader;
    GRANT SELECT ON shop.* TO limited IDENTIFIED BY '' WITH MAX_USER_CONNECTIONS -1`);
});

afterAll(async () => {
  admin.destroy();
  await server.stop();
});

const callAs = (credentials: string, statements: string[] = [], client = 'mysql2') =>
  call(client, `${server.url.replace('root', credentials)}shop`, { statements, withBudget: true });

test.each([
  ['a syntax error', ['SELEKT 1'], REJECTED],
  ['a null violation', ['INSERT INTO items VALUES (3, NULL)'], REJECTED],
  ['a check violation', ['INSERT INTO items VALUES (3, 0)'], REJECTED],
  ['invalid data', ["INSERT INTO items VALUES ('three', 1)"], REJECTED],
  ['a duplicate key', ['INSERT INTO items VALUES (1, 1)'], ANSWERED],
  ['a connection that was lost', ['KILL CONNECTION_ID()', 'SELECT 1', 'SELECT 1'], OUTAGE],
])('%s', async (_failure, statements, expected) => {
  expect(await callAs('root', statements)).toMatchObject(expected);
});

test('a deadlock is a conflict', async () => {
  expect(await callAs('root', [], 'mysql2 deadlock')).toMatchObject(CONFLICT);
});

test.each([
  ['a wrong password', 'reader:wrong', REJECTED],
  ['denied permission on the database', 'unprivileged', REJECTED],
  ['denied permission on the table', 'reader', REJECTED],
  ["too many of a user's connections", 'limited', OUTAGE],
])('%s', async (_failure, credentials, expected) => {
  expect(await callAs(credentials, ['DELETE FROM items'])).toMatchObject(expected);
});

test('too many connections is an outage', async () => {
  const connections = await Promise.all(Array.from({ length: 10 }, () => createConnection(server.url)));
  await admin.query('SET GLOBAL max_connections = 10');
  const classification = await callAs('reader');
  await admin.query('SET GLOBAL max_connections = DEFAULT');
  for (const connection of connections) connection.destroy();
  expect(classification).toMatchObject(OUTAGE);
});
