import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { chromium } from 'playwright-core';
import { createConsumer, INSTALL_TIME, pack } from '../support/consumer.js';
import { freePort, reply, startServer } from '../support/http-server.cjs';
import { run } from '../support/subprocess.js';

const EXPECTED = {
  retries: 3,
  attemptTimeout: 'AttemptTimeoutError',
  totalTimeout: 'TotalTimeoutError',
  cancelsAWait: 'TimeoutError',
  resubscribed: 3,
  outage: { served: 30, waiting: 0 },
  gaveUp: 'not-retryable',
  oneCopy: true,
  refusedConnectionRetries: 4,
  busy: 'same bytes',
  reset: 'ok',
  hang: 'ok',
  invited: 'same order',
  traced: 'ok',
  kept: '503 status 503',
};

let cwd: string;
let server: Awaited<ReturnType<typeof startServer>>;
let urls: string[];

beforeAll(async () => {
  cwd = await createConsumer(join(__dirname, 'consumer'), await pack(), 'rxjs@7', 'bun@1.5.0', 'deno@2.9.10');
}, INSTALL_TIME);

beforeEach(async () => {
  const failures: Record<string, unknown[]> = {
    '/busy': [reply.status(503, { 'Retry-After': '0' })],
    // Some clients repeat a request once by themselves when a connection is reset.
    '/reset': Array(3).fill(reply.reset),
    '/hang': [reply.hang],
    '/limited': [reply.status(429, { 'Retry-After': '0' })],
    '/traced': [reply.status(503)],
    '/down': [reply.status(503)],
  };
  const handleRequest = (response: unknown, { url }: { url: string }) => {
    const echo = reply.status(200, { 'content-type': 'text/html' }, `${server.requests.at(-1).body}` || 'ok');
    ((failures[url]?.shift() ?? echo) as (response: unknown) => void)(response);
  };
  server = await startServer([handleRequest]);
  urls = [server.url, `http://127.0.0.1:${await freePort()}/`];
});
afterEach(() => server.stop());

async function checkWith(program: string, ...flags: string[]) {
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' };
  return JSON.parse((await run(program, [...flags, 'main.mjs', ...urls], { cwd, env })).stdout);
}

test('Node 26', async () => {
  expect(process.version).toMatch(/^v26\./);
  expect(await checkWith(process.execPath)).toEqual(EXPECTED);
});

test('Bun', async () => {
  expect(await checkWith(join(cwd, 'node_modules/.bin/bun'))).toEqual(EXPECTED);
});

test('Deno', async () => {
  expect(await checkWith(join(cwd, 'node_modules/.bin/deno'), 'run', '--allow-net=127.0.0.1')).toEqual(
    EXPECTED,
  );
});

test('bundled, in headless Chromium', async () => {
  const bundle = buildSync({
    entryPoints: [join(cwd, 'check.mjs')],
    bundle: true,
    minify: true,
    globalName: 'checks',
    write: false,
  });
  const executablePath = process.env.CHROMIUM ?? (await run('which', ['chromium'])).stdout.trim();
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage();
    await page.goto(server.url);
    await page.addScriptTag({ content: bundle.outputFiles[0]!.text });
    expect(
      JSON.parse(await page.evaluate(`checks.check(...${JSON.stringify(urls)}).then(JSON.stringify)`)),
    ).toEqual(EXPECTED);
  } finally {
    await browser.close();
  }
});
