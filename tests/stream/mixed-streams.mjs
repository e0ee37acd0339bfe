// Reads 100,000 streams that end in every way.
import { once } from 'node:events';
import { Agent, get } from 'node:http';
import { BackOffRunner, ConstantBackoffStrategy, RetryBudget } from 'backoff-runner';
import { soak } from '../support/soak.mjs';
import { reply } from '../support/http-server.cjs';

const agent = new Agent({ keepAlive: true });
const { signal } = new AbortController();
const runner = new BackOffRunner(new ConstantBackoffStrategy(5, 2), {
  signal,
  attemptTimeout: 60_000,
  resetAfter: 60_000,
  budget: new RetryBudget(),
});

function chunksOf(url, options) {
  return runner.iterate(async (context) => {
    const [response] = await once(get(url, { agent, signal: context.signal }), 'response');
    return response;
  }, options);
}

async function read(url, options) {
  for await (const chunk of chunksOf(url, options)) if (url.endsWith('left')) return chunk;
}

const hasty = { attemptTimeout: 20, budget: false };

await soak({
  replies: {
    '/ok': reply.ok,
    '/cut': reply.cut,
    '/reset': reply.reset,
    '/stall': reply.stall,
    '/left': reply.stall,
  },
  signals: [signal],
  succeed: (origin) => read(`${origin}/ok`),
  mishaps: [
    (origin) => read(`${origin}/cut`),
    (origin) => read(`${origin}/reset`),
    (origin) => read(`${origin}/left`),
    (origin) => read(`${origin}/stall`, hasty),
    (origin) => read(`${origin}/stall`, { signal: AbortSignal.timeout(20) }),
  ],
});
