import { runServiceExample } from '../support/subprocess.js';
import { startPostgres } from './servers.js';

test('20 concurrent serializable transactions on one row all commit', async () => {
  const { url, stop } = await startPostgres();
  const { stdout } = await runServiceExample('postgres.ts', { DATABASE_URL: url }).finally(stop);
  const [counter, attempts] = stdout.match(/\d+/g)!.map(Number);
  expect(counter).toBe(20);
  expect(attempts).toBeGreaterThan(20);
});
