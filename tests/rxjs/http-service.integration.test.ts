import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { reply, startServer } from '../support/http-server.cjs';
import { kill } from '../support/subprocess.js';

let child: ChildProcess;
let server: Awaited<ReturnType<typeof startServer>>;

beforeAll(async () => {
  child = fork(join(__dirname, 'http-service.mjs'));
  await once(child, 'message');
});
afterAll(() => kill(child));
afterEach(() => server.stop());

async function request(use: string, replies: unknown[]) {
  server = await startServer(replies);
  child.send({ use, url: server.url });
  const [outcome] = await once(child, 'message');
  return { ...outcome, requests: server.requests.length };
}

test('a 503 and a reset are retried, and the retry-after delay is honoured', async () => {
  const replies = [reply.reset, reply.status(503, { 'retry-after-ms': '50' }), reply.ok];
  expect(await request('plain', replies)).toEqual({
    result: 'ok',
    events: ['wait', 'asked wait', 'success'],
    requests: 3,
  });
});

test("it takes the module's runner", async () => {
  expect(await request('injected', [reply.status(503), reply.ok])).toMatchObject({
    result: 'ok',
    requests: 2,
  });
});

test.each([
  [401, 1, 'not-retryable'],
  [503, 3, 'exhausted'],
])('a lasting %d makes %d requests', async (status, requests, reason) => {
  const outcome = await request('plain', [reply.status(status)]);
  expect(outcome).toMatchObject({ result: status, requests });
  expect(outcome.events.at(-1)).toBe(reason);
});

test('a request that times out is hung up on', async () => {
  expect(await request('timeout', [reply.hang, reply.ok])).toMatchObject({ result: 'ok', requests: 2 });
  await server.requests[0].closed;
});

test('unsubscribing hangs up, and sends no more', async () => {
  const leave = () => child.send({});
  expect(await request('leave', [leave])).toEqual({ result: 'EmptyError', events: ['aborted'], requests: 1 });
  await server.requests[0].closed;
});

test('handed to run, its Observable is rejected before any request', async () => {
  expect(await request('run', [reply.ok])).toEqual({
    result: 'TypeError',
    events: ['not-retryable'],
    requests: 0,
  });
});
