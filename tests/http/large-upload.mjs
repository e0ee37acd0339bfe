// Prints how many copies of a Request's body the process held at its peak.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { BackOffRunner, NoWaitingBackoffStrategy } from 'backoff-runner';
import { createRetryingFetch } from 'backoff-runner/http';

const SIZE = 300 * 2 ** 20;
const CHUNK = 2 ** 16;

const received = [];
const server = createServer(async (request, response) => {
  let size = 0;
  for await (const chunk of request) size += chunk.length;
  received.push(size);
  response.writeHead(received.length === 1 ? 503 : 200).end();
});
await once(server.listen(0, '127.0.0.1'), 'listening');

let produced = 0;
const body = new ReadableStream({
  pull(stream) {
    stream.enqueue(new Uint8Array(CHUNK).fill(1));
    produced += CHUNK;
    if (produced === SIZE) stream.close();
  },
});
const request = new Request(`http://127.0.0.1:${server.address().port}/`, {
  method: 'PUT',
  body,
  duplex: 'half',
});

const before = process.memoryUsage.rss();
await createRetryingFetch(new BackOffRunner(new NoWaitingBackoffStrategy(2)))(request);
const copies = (process.resourceUsage().maxRSS * 1024 - before) / SIZE;
server.close();
server.closeAllConnections();
console.log(JSON.stringify({ received, copies }));
