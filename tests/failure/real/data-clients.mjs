import { once } from 'node:events';
import { Redis } from 'ioredis';
import kafkajs from 'kafkajs';
import { MongoClient } from 'mongodb';
import mysql from 'mysql2/promise';
import { createClient } from 'redis';
import { DataSource, EntitySchema } from 'typeorm';
import { serve } from './serve.mjs';

const ignoreError = () => {};

async function connectMysql(url) {
  const connection = await mysql.createConnection(url);
  connection.on('error', ignoreError);
  return { query: (sql) => connection.query(sql), [Symbol.dispose]: () => connection.destroy() };
}

const CLIENTS = {
  async kafkajs(url, { topic = 'orders', retries = 0 }) {
    const producer = new kafkajs.Kafka({
      brokers: [new URL(url).host],
      retry: { retries, initialRetryTime: 1 },
      logLevel: kafkajs.logLevel.NOTHING,
    }).producer();
    try {
      await producer.connect();
      await producer.send({ topic, messages: [{ value: 'payload' }] });
    } finally {
      await producer.disconnect();
    }
  },
  async mongodb(url) {
    await using client = new MongoClient(url, { serverSelectionTimeoutMS: 1_000 });
    await client.db('shop').collection('orders').insertOne({});
  },
  async mysql2(url, { statements = [] }) {
    using connection = await connectMysql(url);
    for (const sql of statements.slice(0, -1)) await connection.query(sql).catch(ignoreError);
    await connection.query(statements.at(-1) ?? 'SELECT 1');
  },
  async 'mysql2 deadlock'(url) {
    using first = await connectMysql(url);
    using second = await connectMysql(url);
    const lockRow = (connection, id) => connection.query(`SELECT id FROM items WHERE id = ${id} FOR UPDATE`);
    await Promise.all([first.query('BEGIN'), second.query('BEGIN')]);
    await Promise.all([lockRow(first, 1), lockRow(second, 2)]);
    await Promise.all([lockRow(first, 2), lockRow(second, 1)]);
  },
  async ioredis(url, { command, settings }) {
    const client = new Redis(url, settings).on('error', ignoreError);
    await client.call(...command).finally(() => client.disconnect());
  },
  async 'node-redis'(url, { disableOfflineQueue }) {
    const client = await createClient({ url, disableOfflineQueue }).on('error', ignoreError).connect();
    const admin = await client.duplicate().connect();
    try {
      const id = await client.clientId();
      const closed = once(client, 'error');
      const pending = disableOfflineQueue ? closed.then(() => client.ping()) : client.blPop('queue', 0);
      await Promise.all([pending, admin.clientKill({ filter: 'ID', id })]);
    } finally {
      admin.destroy();
      client.destroy();
    }
  },
  async typeorm(url) {
    const entity = new EntitySchema({ name: 'stock', columns: { id: { type: 'int', primary: true } } });
    const source = await new DataSource({ type: 'postgres', url, entities: [entity] }).initialize();
    await source.manager.findOneByOrFail(entity, { id: 99 }).finally(() => source.destroy());
  },
};

serve(CLIENTS);
