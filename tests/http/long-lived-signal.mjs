import { getEventListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { BackOffRunner, NoWaitingBackoffStrategy } from 'backoff-runner';
import { createRetryingFetch } from 'backoff-runner/http';
import { reply, startServer } from '../support/http-server.cjs';

const fetchWithRetry = createRetryingFetch(
  new BackOffRunner(new NoWaitingBackoffStrategy(2), { attemptTimeout: 30_000 }),
);
const { url, stop } = await startServer([reply.stall, reply.ok]);

async function listenersAfterCollection({ signal }) {
  for (let round = 0; round < 10; round++) {
    globalThis.gc();
    await sleep(20);
  }
  return getEventListeners(signal, 'abort').length;
}

const reading = new AbortController();
const reader = (await fetchWithRetry(url, { signal: reading.signal })).body.getReader();
await reader.read();
const whileReading = await listenersAfterCollection(reading);
reading.abort();
const read = await reader.read().catch((error) => error.name);

const longLived = new AbortController();
await Promise.all(
  Array.from({ length: 50 }, async () => (await fetchWithRetry(url, { signal: longLived.signal })).text()),
);
await stop();
console.log(JSON.stringify({ whileReading, read, afterwards: await listenersAfterCollection(longLived) }));
