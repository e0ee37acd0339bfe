import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { createConsumer, INSTALL_TIME, pack, versionIn } from '../support/consumer.js';
import { freePort, reply, startServer } from '../support/http-server.cjs';
import { kill, launch, node, TSC } from '../support/subprocess.js';

let tarball: string;
beforeAll(async () => (tarball = await pack()), INSTALL_TIME);

const COMPILE =
  '--strict --skipLibCheck --target es2025 --module nodenext --types node --experimentalDecorators --emitDecoratorMetadata';
const NEST = ['common', 'core', 'platform-express'];
const OTHERS = ['@nestjs/axios@12', 'axios@1', 'reflect-metadata@0.2', 'rxjs@7', '@types/node@26'];

describe.each(['10.4.22', '11.2.16', '12.9.0'])('on Nest %s', (version) => {
  let cwd: string;
  beforeAll(async () => {
    const nest = NEST.map((name) => `@nestjs/${name}@${version}`);
    const fastify = `@nestjs/platform-fastify@${parseInt(version)}`;
    cwd = await createConsumer(join(__dirname, 'nest-consumer'), tarball, ...nest, fastify, ...OTHERS);
    expect(versionIn(cwd, '@nestjs/common')).toBe(version);
    await node([TSC, ...COMPILE.split(' '), 'app.mts'], { cwd });
  }, INSTALL_TIME);

  describe.each(['express', 'fastify'])('with %s', (platform) => {
    let port: number;
    let app: ChildProcess;
    beforeAll(async () => {
      port = await freePort();
      app = await launch(process.execPath, ['app.mjs', `${port}`, platform], 'ready', { cwd });
    });
    afterAll(() => kill(app));

    async function send(path: string, body?: Buffer) {
      const upload = body && { 'content-type': 'application/octet-stream' };
      const init = { method: body ? 'PUT' : 'GET', body, headers: { connection: 'close', ...upload } };
      const response = await fetch(`http://127.0.0.1:${port}/${path}`, init);
      return `${response.status} ${await response.text()}`;
    }

    test('it injects, retries and guards', async () => {
      expect(await send('features')).toBe('200 [2,4]');
      expect(await send('reach/3')).toBe('200 3');
      expect(await send('reach/0')).toMatch(/^404 .*1 call/);
      expect(await send('guarded')).toMatch(/^403/);
      expect(await send('hangs/eu')).toBe('200 eu after 2 timeouts');
    });

    test.each([
      [401, 1],
      [404, 5],
    ])('a %d from HttpService makes %d requests', async (status, requests) => {
      const upstream = await startServer([reply.status(status)]);
      await send(`upstream?url=${upstream.url}`);
      await upstream.stop();
      expect(upstream.requests).toHaveLength(requests);
    });

    test('an upload that fails once it has been read does not succeed empty', async () => {
      expect(await send('upload', Buffer.alloc(1_000_000))).toMatch(/^500/);
    });

    test('its runners close after the drain or shutdownTimeout', async () => {
      await expect(node(['shutdown.mjs', platform], { cwd })).resolves.toMatchObject({ stderr: '' });
    });

    test('on SIGTERM, a flush in onModuleDestroy is retried, and then a waiting request ends', async () => {
      const slow = send('slow');
      await once(app.stdout!, 'data');
      const output = text(app.stdout!);
      await kill(app, 'SIGTERM');
      expect(await slow).toBe('200 gave up at attempt 1');
      expect(await output).toContain('flushed in 5 attempts');
    });
  });
});
