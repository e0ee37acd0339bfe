import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import sample from '../../examples/backoff.json';
import { node, ROOT, TSC } from '../support/subprocess.js';

beforeAll(() => node([TSC, '--project', 'examples']));

async function runExample(name: string, variables = {}, ...args: string[]) {
  const path = name.startsWith('nest-') ? `dist/${name.replace(/ts$/, 'js')}` : name;
  const env = { ...process.env, NO_COLOR: '1', ...variables };
  return (await node([`examples/${path}`, ...args], { env })).stdout;
}

const OUTPUTS = {
  'axios.ts': /^answer to request 3\n$/,
  'custom-strategy.ts': /in 0.01s\n.*in 0.04s\n.*in 0.09s\nDone at attempt 4\n$/,
  'demo.ts': /^(Attempt \d failed\. New attempt in 0\.\d+s\n){3}Succeeded: answer to request 4\n$/,
  'hand-written-loop.ts': /^42 in stock, after 3 calls\n$/,
  'hedged-read.ts': /^Answered by us\n$/,
  'large-batch.ts': /^9999 done, 1 failed, at most \d\d queued\n$/,
  'nest-app.ts': /\{"offers":\["tea"\],"balance":100\}/,
  'nest-config.ts': /^Gave up on https:\/\/payments.example.com after 3 attempts\n$/,
  'new-token.ts': /^(200 Bearer fresh\n){10}$/,
  'opentelemetry.ts': /(name: 'backoff.retry'[^]*){2}/,
  'resumed-stream.ts': /^Row 1\nRow 2\nRow 3\nRow 4\nRow 5\nRow 6\nRow 7\nRow 8\n$/,
  'retrying-fetch.ts': /^POST 503 answer to request 1\nGET 200 answer to request 4\n$/,
  'swap-strategy.ts': /\[10, 20, 40, 80\]/,
  'websocket.ts': /^(Connection \d\n){6}$/,
};

/** Run by the programs that import them. */
const MODULES = ['feed-client.ts', 'flaky-server.ts'];

test.each(Object.entries(OUTPUTS))('%s runs', async (name, output) => {
  expect(await runExample(name)).toMatch(output);
});

test('every example has an expected output', () => {
  const programs = readdirSync(join(ROOT, 'examples')).filter(
    (name) => name.endsWith('.ts') && !MODULES.includes(name),
  );
  expect(programs).toEqual(Object.keys(OUTPUTS));
});

test('BACKOFF_STRATEGY alone swaps the strategy', async () => {
  expect(await runExample('swap-strategy.ts', { BACKOFF_STRATEGY: 'fibonacci' })).toContain(
    '[10, 10, 20, 30]',
  );
});

test('one key of the JSON file swaps the strategy', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'backoff-'));
  const file = join(directory, 'backoff.json');
  writeFileSync(file, JSON.stringify({ ...sample, strategy: 'linear' }));
  const output = await runExample('swap-strategy.ts', {}, file).finally(() =>
    rmSync(directory, { recursive: true }),
  );
  expect(output).toContain('[10, 20, 30, 40]');
});

test('the Nest app takes each policy from its own variables', async () => {
  const output = await runExample('nest-app.ts', {
    BACKOFF_PAYMENTS_STRATEGY: 'constant',
    BACKOFF_PAYMENTS_JITTER: 'none',
    BACKOFF_SEARCH_STRATEGY: 'no-waiting',
  });
  expect(output).toContain('[payments] Attempt 2 failed. New attempt in 0.1s (Error)');
  expect(output).toContain('[search] Attempt 1 failed. New attempt in 0s (Error)');
});
