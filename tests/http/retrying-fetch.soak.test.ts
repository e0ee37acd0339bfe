import { expectFlat, SOAK_TIME } from '../support/expect-flat.js';
import { node } from '../support/subprocess.js';

const MB = 2 ** 20;

test(
  '100,000 calls with failures, timeouts and aborts leave sockets, listeners and heap flat',
  () =>
    expectFlat('tests/http/mixed-calls.mjs', ['success', 'TypeError', 'AttemptTimeoutError', 'TimeoutError']),
  SOAK_TIME,
);

test('a Request of 300 MB is sent twice with about one copy in memory', async () => {
  const { received, copies } = JSON.parse((await node(['tests/http/large-upload.mjs'])).stdout);
  expect(received).toEqual([300 * MB, 300 * MB]);
  expect(copies).toBeLessThan(1.6);
});
