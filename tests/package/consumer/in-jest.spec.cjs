/* global expect, test */
const { BackOffRunner } = require('backoff-runner');
const { createRunner } = require('backoff-runner/config');

test('loads in CommonJS jest, with one copy of the runner', async () => {
  const runner = createRunner({ strategy: 'no-waiting' });
  expect(runner).toBeInstanceOf(BackOffRunner);
  await expect(runner.run(({ attempt }) => Promise.reject(attempt))).rejects.toBe(5);
});
