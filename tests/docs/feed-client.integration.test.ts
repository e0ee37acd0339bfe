import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { BackOffRunner, ExponentialBackoffStrategy, NoJitter, type RunnerOptions } from 'backoff-runner';
import { type WebSocket, WebSocketServer } from 'ws';
import { FeedClient } from '../../examples/feed-client.js';

const servers: { close(): unknown }[] = [];
afterEach(() => servers.splice(0).forEach((server) => server.close()));

function createClient(
  server: { address(): unknown; close(): unknown },
  options: RunnerOptions,
  firstDelay = 2,
) {
  servers.push(server);
  const delays: number[] = [];
  const strategy = new ExponentialBackoffStrategy(firstDelay, 5, { jitter: new NoJitter() });
  const runner = new BackOffRunner(strategy, { onRetry: ({ delay }) => delays.push(delay) }).with(options);
  const { port } = server.address() as AddressInfo;
  return { client: new FeedClient(`ws://127.0.0.1:${port}`, runner), delays };
}

/** Sends a message on each connection, and then leaves it to `handle`. */
async function startServer(handle: (socket: WebSocket) => unknown) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  server.on('connection', (socket) => socket.send('hello', () => handle(socket)));
  await once(server, 'listening');
  return server;
}

test('it survives 20 disconnections that follow resetAfter, each with the first delay', async () => {
  const server = await startServer((socket) => setTimeout(() => socket.terminate(), 25));
  const { client, delays } = createClient(server, { resetAfter: 15 });
  let greetings = 0;
  await client.listen(() => ++greetings > 20 && client.close());
  expect(delays).toEqual(Array(20).fill(2));
});

test('it backs off from a server that sends one message and disconnects, and gives up', async () => {
  const { client, delays } = createClient(await startServer((socket) => socket.close(1011)), {
    resetAfter: 60_000,
  });
  await expect(client.listen(() => {})).rejects.toThrow('closed with code 1011');
  expect(delays).toEqual([2, 4, 8, 16]);
});

test('close() terminates an open connection, and makes no other', async () => {
  const closings: Promise<unknown>[] = [];
  const server = await startServer(() => {});
  server.on('connection', (socket) => closings.push(once(socket, 'close')));
  const { client, delays } = createClient(server, { resetAfter: 1 });
  await client.listen(() => client.close());
  expect(await Promise.all(closings)).toHaveLength(1);
  expect(delays).toEqual([]);
});

test('close() ends a wait', async () => {
  const server = await startServer((socket) => socket.terminate());
  const onRetry = () => void setImmediate(() => client.close());
  const { client, delays } = createClient(server, { onRetry }, 3_600_000);
  await client.listen(() => {});
  expect(delays).toEqual([3_600_000]);
});

test('close() ends a handshake that gets no response', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { client } = createClient(server, {});
  const listening = client.listen(() => {});
  const [socket] = await once(server, 'connection');
  client.close();
  await Promise.all([listening, once(socket.on('error', () => {}).resume(), 'close')]);
  expect(socket.destroyed).toBe(true);
});
