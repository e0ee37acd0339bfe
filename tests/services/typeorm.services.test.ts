import { DataSource, EntitySchema } from 'typeorm';
import { findSnippet, runSnippet } from '../docs/run-snippet.js';
import { startPostgres } from './servers.js';

const Account = new EntitySchema<{ id: number; cents: number }>({
  name: 'account',
  columns: { id: { type: 'int', primary: true }, cents: { type: 'int' } },
});

let server: Awaited<ReturnType<typeof startPostgres>>;
let dataSource: DataSource;

beforeAll(async () => {
  server = await startPostgres();
  dataSource = new DataSource({ type: 'postgres', url: server.url, entities: [Account], synchronize: true });
  await dataSource.initialize();
});

afterAll(async () => {
  await dataSource.destroy();
  await server.stop();
});

test("the manual's TypeORM transaction retries conflicts, and never overdraws the account", async () => {
  await dataSource.manager.insert(Account, { id: 1, cents: 800 });
  const transaction = jest.spyOn(dataSource, 'transaction');
  const withdraw = await runSnippet(findSnippet('function withdraw'), 'withdraw', { dataSource, Account });

  const results = await Promise.allSettled(Array.from({ length: 10 }, () => withdraw(1, 100)));

  const messages = results
    .filter((result) => result.status === 'rejected')
    .map(({ reason }) => reason.message);
  expect(messages).toEqual(['Insufficient funds', 'Insufficient funds']);
  expect(await dataSource.manager.findOneBy(Account, { id: 1 })).toEqual({ id: 1, cents: 0 });
  expect(transaction.mock.calls.length).toBeGreaterThan(10);
});
