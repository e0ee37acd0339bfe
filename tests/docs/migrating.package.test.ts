import { join } from 'node:path';
import { createConsumer, INSTALL_TIME, pack } from '../support/consumer.js';
import { node } from '../support/subprocess.js';

test(
  'the mappings from opossum hold beside the real library',
  async () => {
    const cwd = await createConsumer(
      join(__dirname, 'migrating'),
      await pack(),
      'opossum@10',
      '@sinonjs/fake-timers@16',
    );
    const { stdout } = await node(['--test-reporter=tap', 'opossum.mjs'], { cwd });
    expect(stdout).toMatch(/^# pass [1-9]/m);
  },
  INSTALL_TIME,
);
