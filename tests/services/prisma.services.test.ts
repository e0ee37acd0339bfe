import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from 'pg';
import { ANSWERED, CONFLICT, OUTAGE, REJECTED, useClients } from '../failure/real/driver.js';
import { freePort } from '../support/http-server.cjs';
import { EXTRAS, node } from '../support/subprocess.js';
import { startPostgres } from './servers.js';

const { call } = useClients('prisma.mjs');

let server: Awaited<ReturnType<typeof startPostgres>>;
let generatedClient: string;

beforeAll(async () => {
  server = await startPostgres();
  const admin = new Client(server.url);
  await admin.connect();
  await admin.query(`
    CREATE TABLE items (id int PRIMARY KEY, size int NOT NULL CHECK (size > 0));
    INSERT INTO items VALUES (1, 1), (2, 1);
    CREATE ROLE limited LOGIN CONNECTION LIMIT 0;
    CREATE ROLE unprivileged LOGIN`);
  await admin.end();

  generatedClient = mkdtempSync(join(tmpdir(), 'backoff-prisma-'));
  await node(
    [join(EXTRAS, 'prisma7/build/index.js'), 'generate', '--schema=tests/failure/real/schema.prisma'],
    {
      env: {
        PRISMA_CLIENT_OUTPUT: generatedClient,
        CHECKPOINT_DISABLE: '1',
        // The CLI downloads its schema engine unless it is given one, though `generate` never runs it.
        PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
      },
    },
  );
  symlinkSync(join(EXTRAS, '@prisma/client/node_modules'), join(generatedClient, 'node_modules'), 'junction');
});

afterAll(async () => {
  await server.stop();
  rmSync(generatedClient, { recursive: true });
});

describe.each(['Prisma 7', 'Prisma 8'])('%s', (client) => {
  const callPrisma = (url: string, operation: string, options: object) =>
    call(client, url, { operation, generatedClient, withBudget: true, ...options });

  describe.each([
    ['find', { id: 1 }],
    ['sql', { sql: 'SELECT FROM items' }],
    ['transaction', {}],
  ])('%s', (operation, options) => {
    test('a refused connection is an outage', async () => {
      const url = `postgres://postgres@127.0.0.1:${await freePort()}/postgres`;
      expect(await callPrisma(url, operation, options)).toMatchObject(OUTAGE);
    });

    test.each([
      ['too many connections', 'limited', OUTAGE],
      ['failed authentication', 'unknown', REJECTED],
      ['denied permission', 'unprivileged', REJECTED],
    ])('%s', async (_failure, role, expected) => {
      const url = server.url.replace('postgres@', `${role}@`);
      expect(await callPrisma(url, operation, options)).toMatchObject(expected);
    });
  });

  test.each([
    ['a null violation', 'create', { data: { id: 3, size: null } }, REJECTED],
    ['a check violation', 'create', { data: { id: 3, size: 0 } }, REJECTED],
    ['invalid data', 'create', { data: { id: 'three', size: 1 } }, REJECTED],
    ['an unknown field', 'create', { data: { id: 3, size: 1, colour: 1 } }, REJECTED],
    ['a duplicate key', 'create', { data: { id: 1, size: 1 } }, ANSWERED],
    ['a missing row', 'find', { id: 99 }, ANSWERED],
    ['a null violation in SQL', 'sql', { sql: 'INSERT INTO items VALUES (3, NULL)' }, REJECTED],
    ['a check violation in SQL', 'sql', { sql: 'INSERT INTO items VALUES (3, 0)' }, REJECTED],
    ['a syntax error', 'sql', { sql: 'SELEKT 1' }, REJECTED],
    ['a terminated session', 'sql', { sql: 'SELECT pg_terminate_backend(pg_backend_pid())' }, OUTAGE],
    ['a serialization failure', 'conflict at a statement', {}, CONFLICT],
    [
      'a serialization failure in SQL',
      'conflict at a statement',
      { sql: 'UPDATE items SET size = 2' },
      CONFLICT,
    ],
    ['a serialization failure at COMMIT', 'conflict at COMMIT', {}, CONFLICT],
  ])('%s', async (_failure, operation, options, expected) => {
    expect(await callPrisma(server.url, operation, options)).toMatchObject(expected);
  });
});
