import { node } from './subprocess.js';

const PRELUDE = `
  import * as lib from 'backoff-runner';
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const runnerOf = (delay, attempts, options) => new lib.BackOffRunner(new lib.ConstantBackoffStrategy(delay, attempts), options);
  const heap = () => (gc(), gc(), process.memoryUsage().heapUsed);
`;

/** Runs a script on the built package, in a process of its own that must exit quietly. */
export async function printedBy(script: string) {
  const { stdout, stderr } = await node(['--expose-gc', '--input-type=module', '-e', PRELUDE + script], {
    timeout: 50_000,
  });
  expect(stderr).toBe('');
  return stdout.trim();
}
