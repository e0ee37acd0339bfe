import { writeFileSync } from 'node:fs';
import { Client } from 'pg';
import { DataSource } from 'typeorm';
import { isTransactionConflict } from '../../src/adapters/index.js';
import { isTransientError } from '../../src/http/index.js';
import { BackOffRunner, NoWaitingBackoffStrategy, RetryBudget } from '../../src/index.js';
import { ANSWERED, useClients } from '../failure/real/driver.js';
import { startPostgres, waitUntil } from './servers.js';

type Query = (sql: string) => Promise<unknown>;

const { call } = useClients('data-clients.mjs');

let server: Awaited<ReturnType<typeof startPostgres>>;
let typeorm: DataSource;
let admin: Client;
const clients: Client[] = [];

async function connect(url = server.url) {
  const client = new Client(url).on('error', () => {});
  await client.connect();
  clients.push(client);
  return client;
}

beforeAll(async () => {
  server = await startPostgres();
  admin = await connect();
  await admin.query('CREATE TABLE stock AS SELECT id, 0 AS amount FROM generate_series(1, 2) AS id');
  typeorm = await new DataSource({ type: 'postgres', url: server.url }).initialize();
});

afterAll(async () => {
  await Promise.all([typeorm.destroy(), ...clients.map((client) => client.end())]);
  await server.stop();
});

const add = (id: number) => `UPDATE stock SET amount = amount + 1 WHERE id = ${id}`;
const catchError = (promise: Promise<unknown>) =>
  promise.then(
    () => undefined,
    (error: unknown) => error,
  );

/** Classifies the error of a task that always fails, under a runner with no filter and two attempts. */
async function classifyFailure(task: () => Promise<unknown>) {
  const taskSpy = jest.fn(task);
  const error = await catchError(new BackOffRunner(new NoWaitingBackoffStrategy(2)).run(taskSpy));
  return {
    code: (error as { code?: string }).code,
    calls: taskSpy.mock.calls.length,
    transient: isTransientError(error),
    conflict: isTransactionConflict(error),
  };
}

const TRANSIENT = { calls: 2, transient: true, conflict: false };
const PERMANENT = { calls: 1, transient: false, conflict: false };

async function runPgTransaction(work: (query: Query) => Promise<unknown>) {
  const client = await connect();
  await client.query('BEGIN ISOLATION LEVEL SERIALIZABLE');
  try {
    await work((sql) => client.query(sql));
    await client.query('COMMIT');
  } finally {
    await client.end();
  }
}

const runTypeormTransaction = (work: (query: Query) => Promise<unknown>) =>
  typeorm.transaction('SERIALIZABLE', (manager) => work((sql) => manager.query(sql)));

describe.each([
  ['pg', runPgTransaction],
  ['TypeORM', runTypeormTransaction],
])('%s', (_client, inTransaction) => {
  test('a serialization failure is a conflict, and its transaction is run again', async () => {
    const errors: unknown[] = [];
    const runner = new BackOffRunner(new NoWaitingBackoffStrategy(3), {
      retryIf: isTransactionConflict,
      onRetry: ({ error }) => void errors.push(error),
    });
    await runner.run(({ attempt }) =>
      inTransaction(async (query) => {
        await query('SELECT * FROM stock');
        if (attempt === 1) await admin.query(add(1));
        await query(add(1));
      }),
    );
    expect(errors).toMatchObject([{ code: '40001' }]);
  });

  test('a deadlock is a conflict', async () => {
    const otherClient = await connect();
    // The session that looks for the deadlock first is the one that fails.
    await otherClient.query(`BEGIN; SET deadlock_timeout = '1min'; ${add(2)}`);
    let otherQuery: Promise<unknown> | undefined;
    const error = await catchError(
      inTransaction(async (query) => {
        await query(add(1));
        otherQuery = otherClient.query(`${add(1)}; ROLLBACK`);
        await waitUntil(
          async () => (await admin.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount === 1,
        );
        await query(add(2));
      }),
    );
    await otherQuery;
    expect(error).toMatchObject({ code: '40P01' });
    expect(isTransactionConflict(error)).toBe(true);
  });

  test.each([
    ['SELECT pg_terminate_backend(pg_backend_pid())', '57P01', TRANSIENT],
    ['SELECT 1 / 0', '22012', PERMANENT],
    ['SELEKT 1', '42601', PERMANENT],
    ['SET LOCAL ROLE pg_monitor; SELECT FROM stock', '42501', PERMANENT],
  ])('%s fails with %s', async (sql, code, expected) => {
    expect(await classifyFailure(() => inTransaction((query) => query(sql)))).toEqual({ code, ...expected });
  });
});

const connectAs = (credentials: string) => connect(server.url.replace('postgres@', `${credentials}@`));

test('too many connections is transient', async () => {
  await admin.query('CREATE ROLE crowded LOGIN CONNECTION LIMIT 0');
  expect(await classifyFailure(() => connectAs('crowded'))).toEqual({ code: '53300', ...TRANSIENT });
});

test('an unknown role is not retried', async () => {
  expect(await classifyFailure(() => connectAs('stranger'))).toEqual({ code: '28000', ...PERMANENT });
});

test('a wrong password is sent once', async () => {
  const { rows } = await admin.query('SHOW hba_file');
  writeFileSync(
    rows[0].hba_file,
    'host all guarded 127.0.0.1/32 password\nhost all all 127.0.0.1/32 trust\n',
  );
  await admin.query("CREATE ROLE guarded LOGIN PASSWORD 'right'; SELECT pg_reload_conf()");
  await waitUntil(async () => (await catchError(connectAs('guarded:wrong'))) !== undefined);
  expect(await classifyFailure(() => connectAs('guarded:wrong'))).toEqual({ code: '28P01', ...PERMANENT });
});

test("the client's own timeout is transient", async () => {
  const client = new Client({ connectionString: server.url, query_timeout: 20 });
  clients.push(client);
  await client.connect();
  expect(await classifyFailure(() => client.query('SELECT pg_sleep(5)'))).toEqual(TRANSIENT);
});

test('a query on a connection that was lost is transient', async () => {
  const client = await connect();
  await catchError(client.query('SELECT pg_terminate_backend(pg_backend_pid())'));
  expect(await classifyFailure(() => client.query('SELECT 1'))).toEqual(TRANSIENT);
});

test("TypeORM's EntityNotFoundError does not count towards an outage", async () => {
  expect(await call('typeorm', server.url, { withBudget: true })).toMatchObject(ANSWERED);
});

describe('an error caused by the request does not count towards an outage', () => {
  beforeAll(() => admin.query('CREATE TABLE items (id int PRIMARY KEY, size int NOT NULL CHECK (size > 0))'));

  test.each([
    ['a duplicate key', '(1, 1), (1, 1)', 2],
    ['a null violation', '(2, NULL)', 1],
    ['a check violation', '(2, 0)', 1],
    ['invalid data', "('two', 1)", 1],
  ])('%s', async (_name, values, calls) => {
    const budget = new RetryBudget({ maxWait: 0 });
    const runner = new BackOffRunner(new NoWaitingBackoffStrategy(2), { budget });
    for (const client of [admin, typeorm] as { query: Query }[]) {
      const insert = jest.fn(() => client.query(`INSERT INTO items VALUES ${values}`));
      for (let run = 0; run < 30; run++) await catchError(runner.run(insert));
      expect(insert).toHaveBeenCalledTimes(30 * calls);
    }
    expect(budget.status().state).toBe('healthy');
  });
});
