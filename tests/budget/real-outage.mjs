// The outage scenario, scaled down, in real time: the retrying fetch against a loopback server.
import { setTimeout as sleep } from 'node:timers/promises';
import { BackOffRunner, ExponentialBackoffStrategy, RetryBudget } from 'backoff-runner';
import { createRetryingFetch } from 'backoff-runner/http';
import { reply, startServer } from '../support/http-server.cjs';
import { percentile } from '../bench/report.mjs';

const [RATE, DOWN, TOTAL] = [50, 4_000, 6_000];

async function outage(budget) {
  const recovery = performance.now() + DOWN;
  const server = await startServer([
    (response) => (performance.now() < recovery ? reply.status(503) : reply.ok)(response),
  ]);
  const fetchWithRetry = createRetryingFetch(
    new BackOffRunner(new ExponentialBackoffStrategy(100, 11), { budget }),
  );
  const backlog = [];
  async function caller(arrival) {
    await sleep(arrival);
    const text = await (await fetchWithRetry(server.url)).text();
    if (arrival < DOWN) backlog.push(performance.now() - recovery);
    return text === 'ok';
  }
  const served = await Promise.all(
    Array.from({ length: (RATE * TOTAL) / 1000 }, (_, index) => caller((index * 1000) / RATE)),
  );
  await server.stop();
  return {
    retries: server.requests.length - served.length,
    dropped: served.filter((ok) => !ok).length,
    backlogP99: Math.round(percentile(backlog, 0.99)),
  };
}

const [plain, budgeted] = await Promise.all([outage(false), outage(new RetryBudget())]);
console.log(JSON.stringify({ plain, budgeted }));
