// Prints how reading a stalled body ends when the caller aborts, after all that can be collected has been.
import { createServer } from 'node:http';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { BackOffRunner, NoWaitingBackoffStrategy } from 'backoff-runner';

const server = createServer((_request, response) => response.write('first')).listen(0, '127.0.0.1');
await once(server, 'listening');
const url = `http://127.0.0.1:${server.address().port}`;
const caller = new AbortController();
const runner = new BackOffRunner(new NoWaitingBackoffStrategy(1), {
  attemptTimeout: 5_000,
  signal: caller.signal,
});

const reading = (await runner.run(({ signal }) => fetch(url, { signal })))
  .text()
  .catch((error) => error.message);
for (let round = 0; round < 5; round++) await sleep(10).then(() => globalThis.gc());
caller.abort(new Error('Stopped by the caller'));
console.log(await Promise.race([reading, sleep(10_000, 'Hangs', { ref: false })]));
server.close().closeAllConnections();
