import { getEventListeners, once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const CALLS = 100_000;
const WORKERS = 100;
const CYCLE = 50;

/**
 * Makes 100,000 calls to a server with these `replies`, and prints what the process holds after the first fifth
 * and after all. Of every 50 calls, one is each of the `mishaps`. Needs `--expose-gc`.
 */
export async function soak({ replies, signals, succeed, mishaps }) {
  let openResponses = 0;
  const server = createServer((request, response) => {
    openResponses++;
    response.on('close', () => openResponses--);
    request.resume().on('end', () => replies[request.url](response));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;

  const endings = new Set();
  let started = 0;

  async function callUntil(total) {
    while (started < total) {
      const call = mishaps[started++ % CYCLE] ?? succeed;
      const ending = await call(origin).then(
        () => 'success',
        (error) => error.name,
      );
      endings.add(ending);
    }
  }

  async function heldAfter(total) {
    await Promise.all(Array.from({ length: WORKERS }, () => callUntil(total)));
    for (let round = 0; round < 15; round++) {
      server.closeIdleConnections();
      globalThis.gc();
      await sleep(100);
    }
    const { heapUsed, external } = process.memoryUsage();
    return {
      bytes: heapUsed + external,
      openResponses,
      listeners: signals.flatMap((signal) => getEventListeners(signal, 'abort')).length,
      sockets: process.getActiveResourcesInfo().filter((kind) => kind === 'TCPSocketWrap').length,
    };
  }

  const early = await heldAfter(CALLS / 5);
  const late = await heldAfter(CALLS);
  server.close();
  server.closeAllConnections();
  console.log(JSON.stringify({ early, late, endings: [...endings] }));
}
