// 20 serializable transactions compete for one row, and all commit. Needs DATABASE_URL.
import { randomUUID } from 'node:crypto';
import { BackOffRunner, ExponentialBackoffStrategy, FullJitter } from 'backoff-runner';
import { isTransactionConflict } from 'backoff-runner/adapters';
import { Pool, type PoolClient } from 'pg';

const pool = new Pool({ connectionString: process.env.DATABASE_URL, max: 20 });

const runner = new BackOffRunner(
  new ExponentialBackoffStrategy(20, 20, { jitter: new FullJitter(), maxDelay: 1_000 }),
  {
    // A serialization failure or a deadlock: the server has rolled back, so a retry is safe.
    retryIf: isTransactionConflict,
  },
);

let attempts = 0;

/** The whole transaction is retried, its reads included. No connection is held during a back-off. */
function inTransaction(work: (client: PoolClient) => Promise<void>): Promise<void> {
  return runner.run(async () => {
    attempts++;
    const client = await pool.connect();
    try {
      await client.query('BEGIN ISOLATION LEVEL SERIALIZABLE');
      await work(client);
      await client.query('COMMIT');
    } catch (error) {
      await client.query('ROLLBACK');
      throw error;
    } finally {
      client.release();
    }
  });
}

const table = `counter_${randomUUID().slice(0, 8)}`;
await pool.query(`CREATE TABLE ${table} AS SELECT 0 AS value`);
const increment = (): Promise<void> =>
  inTransaction(async (client) => {
    const { rows } = await client.query(`SELECT value, pg_sleep(0.02) FROM ${table}`);
    await client.query(`UPDATE ${table} SET value = $1`, [rows[0].value + 1]);
  });

await Promise.all(Array.from({ length: 20 }, increment));
const { rows } = await pool.query(`SELECT value FROM ${table}`);
console.log(`The counter is ${rows[0].value}, after ${attempts} attempts`);
await pool.query(`DROP TABLE ${table}`);
await pool.end();
