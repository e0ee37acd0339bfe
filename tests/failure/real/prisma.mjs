// Prisma 7 and 8 behind one interface, so that each scenario runs on both. The test generates Prisma 7's client.
import { createRequire } from 'node:module';
import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import { resolveFromExtras } from './resolve-from-extras.mjs';
import { serve } from './serve.mjs';

// The extras are installed shallowly, so each package of Prisma 8 has its own arktype. They work only with a shared one.
resolveFromExtras('arktype');
const { defineContract, postgres15, postgresDriver } = await import('@prisma/orm-postgres/contract-builder');
const { default: postgres } = await import('@prisma/orm-postgres/runtime');

const contract = defineContract(
  { requiredCapabilities: [...postgres15, ...postgresDriver] },
  ({ field, model, type }) => {
    const fields = { id: field.column(type.Int()).id(), size: field.column(type.Int()).optional() };
    return { models: { Item: model('Item', { fields }).sql({ table: 'items' }) } };
  },
);

const SERIALIZABLE = { isolationLevel: 'Serializable' };

function connectPrisma7(url, { generatedClient }) {
  const { PrismaClient } = createRequire(import.meta.url)(generatedClient);
  const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString: url }) });
  const adapt = (client) => ({
    findItem: (id) => client.item.findUniqueOrThrow({ where: { id } }),
    createItem: (data) => client.item.create({ data }),
    updateItem: (id) => client.item.update({ where: { id }, data: { size: 2 } }),
    executeSql: (sql) => client.$executeRawUnsafe(sql),
    runTransaction: (work) => client.$transaction((transaction) => work(adapt(transaction)), SERIALIZABLE),
  });
  return { ...adapt(prisma), [Symbol.asyncDispose]: () => prisma.$disconnect() };
}

function connectPrisma8(url) {
  const prisma = postgres({ contract, url, verifyContractSignature: false });
  const adapt = (client) => ({
    findItem: (id) => client.orm.public.Item.where({ id }).firstOrThrow(),
    createItem: (data) => client.orm.public.Item.create(data),
    updateItem: (id) => client.orm.public.Item.where({ id }).updateFirst({ size: 2 }),
    executeSql: (sql) =>
      client.execute(
        client.raw
          .sql(Object.assign([sql], { raw: [sql] }))
          .affectedCount()
          .build(),
      ),
    runTransaction: (work) => client.transaction((transaction) => work(adapt(transaction)), SERIALIZABLE),
  });
  return { ...adapt(prisma), [Symbol.asyncDispose]: () => prisma.close() };
}

/** Runs `work` in a transaction, with a second session with which it can collide. */
async function runWithOtherSession(database, url, work) {
  const otherSession = new pg.Client(url);
  await otherSession.connect();
  await database
    .runTransaction((transaction) => work(transaction, otherSession))
    .finally(() => otherSession.end());
}

const OPERATIONS = {
  find: (database, { id }) => database.findItem(id),
  create: (database, { data }) => database.createItem(data),
  sql: (database, { sql }) => database.executeSql(sql),
  transaction: (database) => database.runTransaction((transaction) => transaction.findItem(1)),
  'conflict at a statement': (database, { url, sql }) =>
    runWithOtherSession(database, url, async (transaction, otherSession) => {
      await transaction.findItem(1);
      await otherSession.query('UPDATE items SET size = size + 1');
      await (sql ? transaction.executeSql(sql) : transaction.updateItem(1));
    }),
  'conflict at COMMIT': (database, { url }) =>
    runWithOtherSession(database, url, async (transaction, otherSession) => {
      await transaction.findItem(2);
      await otherSession.query('BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT FROM items');
      await otherSession.query('UPDATE items SET size = size + 1 WHERE id = 2');
      await transaction.updateItem(1);
      await otherSession.query('COMMIT');
    }),
};

const createCaller = (connect) =>
  async function callPrisma(url, { operation, ...options }) {
    await using database = connect(url, options);
    await OPERATIONS[operation](database, { url, ...options });
  };

serve({ 'Prisma 7': createCaller(connectPrisma7), 'Prisma 8': createCaller(connectPrisma8) });
