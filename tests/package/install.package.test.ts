import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createConsumer, INSTALL_TIME, pack, snapshot } from '../support/consumer.js';
import { EXTRAS, node, ROOT, run } from '../support/subprocess.js';
import { bundleSize } from './bundle-size.cjs';

let tarball: string;
beforeAll(async () => (tarball = await pack()), INSTALL_TIME);

describe.each([
  ['npm pack', async () => [tarball]],
  ['a git URL', async () => ['--allow-git=root', `git+${pathToFileURL(await snapshot())}`]],
])('installed from %s', (_name, getInstallArguments) => {
  let cwd: string;
  beforeAll(
    async () => (cwd = await createConsumer(join(__dirname, 'consumer'), ...(await getInstallArguments()))),
    INSTALL_TIME,
  );

  test('it installs only ms: no Nest, RxJS or OpenTelemetry', async () => {
    const installed = (await run('npm', ['ls', '--all', '--parseable'], { cwd })).stdout.match(
      /(?<=node_modules.).*/g,
    );
    expect(installed).toEqual(['backoff-runner', 'ms']);
  });

  test('import and require give one copy of each class', async () => {
    expect(JSON.parse((await node(['load.mjs'], { cwd })).stdout)).toEqual({
      copies: [],
      sharedWithConfig: true,
      attempts: 3,
      entryPoints: ['function', 'function'],
    });
  });

  test('it works inside a CommonJS jest test, with no flag', async () => {
    const { stderr } = await node([join(ROOT, 'node_modules/jest/bin/jest.js'), '--testRegex', 'spec.cjs$'], {
      cwd,
      env: { ...process.env, NODE_OPTIONS: '' },
    });
    expect(stderr).toMatch(/Tests: +1 passed/);
  });

  test.each([
    ['ExponentialBackoffStrategy', 2_100],
    ['BackOffRunner, ExponentialBackoffStrategy', 19_500],
  ])('a bundler keeps %s within %d bytes, gzipped', (names, limit) => {
    expect(bundleSize(names, 'backoff-runner', cwd)).toBeLessThanOrEqual(limit);
  });
});

test('publint finds nothing', async () => {
  expect(
    (await run(join(EXTRAS, '.bin/publint'), ['run', tarball, '--strict', '--level', 'warning'])).stdout,
  ).toContain('All good!');
});

test('arethetypeswrong finds nothing', async () => {
  expect((await run(join(EXTRAS, '.bin/attw'), [tarball])).stdout).toContain('No problems found');
});

test.each(['.', 'tests/extras'])('the lock file in %s names no registry', (directory) => {
  expect(readFileSync(join(ROOT, directory, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});
