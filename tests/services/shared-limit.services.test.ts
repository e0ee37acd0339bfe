import { runServiceExample } from '../support/subprocess.js';
import { startRedis } from './servers.js';

test('three processes that share a limit of 20 a second in Redis send all 60 calls, in no fewer than three windows', async () => {
  const server = await startRedis();
  const start = () => runServiceExample('shared-limit.ts', { REDIS_URL: server.url });
  const outputs = await Promise.all([start(), start(), start()]).finally(server.stop);

  const sentAt = outputs.flatMap(({ stdout }) =>
    [...stdout.matchAll(/at (\d+)/g)].map(([, at]) => Number(at)),
  );
  expect(sentAt).toHaveLength(60);
  // A slow machine can only lengthen this interval. The tolerance for a late first line is 500 ms.
  expect(Math.max(...sentAt) - Math.min(...sentAt)).toBeGreaterThan(1_500);
});
