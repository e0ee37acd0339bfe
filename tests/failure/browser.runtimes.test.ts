import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { type Browser, chromium } from 'playwright-core';
import { reply, startServer } from '../support/http-server.cjs';
import { ROOT, run } from '../support/subprocess.js';
import { type Answer, FINAL, nowhere, TRANSIENT, waiting } from './real/driver.js';

let browser: Browser;
let script: string;

beforeAll(async () => {
  const { outputFiles } = buildSync({
    entryPoints: [join(__dirname, 'real/browser.mjs')],
    alias: { 'backoff-runner': join(ROOT, 'src') },
    bundle: true,
    minify: true,
    globalName: 'clients',
    write: false,
  });
  script = outputFiles[0]!.text;
  const executablePath = process.env.CHROMIUM ?? (await run('which', ['chromium'])).stdout.trim();
  browser = await chromium.launch({ executablePath });
});

afterAll(() => browser.close());

/** The server's first answer is the page, so that the calls are to its own origin. */
async function meet(client: string, answer: Answer, options: object = {}) {
  const { url, stop } = await startServer([reply.status(200, { 'content-type': 'text/html' }), answer]);
  const page = await browser.newPage();
  try {
    await page.goto(url);
    await page.addScriptTag({ content: script });
    return await page.evaluate(`clients.call(...${JSON.stringify([client, { url, ...options }])})`);
  } finally {
    await page.close();
    await stop();
  }
}

const THROW_FOR_A_STATUS = ['axios', 'axios with fetch', 'ky', 'openai'];

describe.each(['fetch', ...THROW_FOR_A_STATUS])('%s in Chromium', (client) => {
  test('a refused connection is transient', async () => {
    expect(await meet(client, reply.ok, { url: await nowhere() })).toMatchObject(TRANSIENT);
  });

  test.each([
    ['a reset', reply.reset],
    ['a body that is cut short', reply.cut],
  ])('%s is transient', async (_failure, answer) => {
    expect(await meet(client, answer)).toMatchObject(TRANSIENT);
  });

  test('a cancellation is not retried', async () => {
    expect(await meet(client, reply.hang, { abort: 'cancel' })).toMatchObject(FINAL);
  });
});

test.each(['fetch', 'axios', 'axios with fetch', 'ky'])(
  '%s in Chromium: AbortSignal.timeout is transient',
  async (client) => {
    expect(await meet(client, reply.hang, { abort: 'timeout' })).toMatchObject(TRANSIENT);
  },
);

describe.each(THROW_FOR_A_STATUS)('%s in Chromium', (client) => {
  test("the client's timeout is transient", async () => {
    expect(await meet(client, reply.hang, { timeout: 30 })).toMatchObject(TRANSIENT);
  });

  test('Retry-After is honoured', async () => {
    expect(await meet(client, reply.status(429, { 'retry-after': '30' }))).toMatchObject(waiting(30_000));
  });
});
