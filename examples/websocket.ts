// Each connection lasts longer than resetAfter, so a client with three attempts survives five disconnections.
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { BackOffRunner, ExponentialBackoffStrategy, logRetries } from 'backoff-runner';
import { WebSocketServer } from 'ws';
import { FeedClient } from './feed-client.ts';

let connections = 0;
const server = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', (socket) => {
  socket.send(`Connection ${++connections}`);
  setTimeout(() => socket.terminate(), 100);
});
await once(server, 'listening');

const runner = new BackOffRunner(new ExponentialBackoffStrategy(20, 3), {
  resetAfter: 50,
  onRetry: logRetries(console.warn),
});
const client = new FeedClient(`ws://127.0.0.1:${(server.address() as AddressInfo).port}`, runner);
await client.listen((text) => {
  console.log(text);
  if (connections === 6) client.close();
});
server.close();
