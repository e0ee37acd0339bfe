import { node } from './subprocess.js';

export const SOAK_TIME = 300_000;

/** Runs a script that calls `soak`, and checks that its calls ended in these ways and left nothing behind. */
export async function expectFlat(script: string, expectedEndings: string[]) {
  const { stdout, stderr } = await node(['--expose-gc', script]);
  const { early, late, endings } = JSON.parse(stdout);

  expect(endings).toEqual(expect.arrayContaining(expectedEndings));
  expect(late).toMatchObject({ openResponses: 0, listeners: 0 });
  // A pool keeps idle connections: at most one for each worker, with both of its ends in that process.
  expect(late.sockets).toBeLessThanOrEqual(200);
  expect(late.bytes - early.bytes).toBeLessThan(3_000_000);
  expect(stderr).toBe('');
}
