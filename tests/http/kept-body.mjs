import { setTimeout as sleep } from 'node:timers/promises';
import { BackOffRunner, ConstantBackoffStrategy } from 'backoff-runner';
import { createRetryingFetch } from 'backoff-runner/http';
import { reply, startServer } from '../support/http-server.cjs';

const large = reply.status(503, {}, 'x'.repeat(300_000));
const stalled = (response) => response.writeHead(503).write('half');
const { url, stop } = await startServer([large, large, stalled]);

async function collectGarbage() {
  for (let round = 0; round < 5; round++) {
    globalThis.gc();
    await sleep(20);
  }
}

/** The length of the body that a call returns when its runner is closed during a back-off. */
async function lengthAfterCollection(look) {
  let onRetry;
  const waiting = new Promise((resolve) => (onRetry = resolve));
  const runner = new BackOffRunner(new ConstantBackoffStrategy(60_000, 2), { onRetry: () => onRetry() });
  const call = createRetryingFetch(runner)(url);
  await waiting;
  await collectGarbage();
  runner.close();
  const response = await call;
  await look(response);
  await collectGarbage();
  return (await response.text()).length;
}

/** An unhandled rejection would end this process. */
async function abortWhileReadingAhead() {
  const controller = new AbortController();
  const onRetry = () => void setTimeout(() => controller.abort(), 100);
  const runner = new BackOffRunner(new ConstantBackoffStrategy(60_000, 2), { onRetry });
  return createRetryingFetch(runner)(url, { signal: controller.signal }).catch((error) => error.name);
}

const plain = await lengthAfterCollection(() => {});
const cloned = await lengthAfterCollection((response) => response.clone().text());
const aborted = await abortWhileReadingAhead();
await stop();
console.log(JSON.stringify({ plain, cloned, aborted }));
