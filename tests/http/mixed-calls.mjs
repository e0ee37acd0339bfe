// Makes 100,000 calls that end in every way.
import { BackOffRunner, ConstantBackoffStrategy, RetryBudget } from 'backoff-runner';
import { createRetryingFetch } from 'backoff-runner/http';
import { reply } from '../support/http-server.cjs';
import { soak } from '../support/soak.mjs';

const { signal: runnerSignal } = new AbortController();
const { signal } = new AbortController();
const runner = new BackOffRunner(new ConstantBackoffStrategy(30, 2), {
  signal: runnerSignal,
  attemptTimeout: 60_000,
  budget: new RetryBudget(),
});
const fetchWithoutTimeout = createRetryingFetch(runner);
const fetchWithTimeout = createRetryingFetch(runner.with({ attemptTimeout: 20, budget: false }));
const withBody = (method, url) => new Request(url, { method, body: 'pay' });
const readText = async (call) => (await call).text();

await soak({
  replies: {
    '/ok': reply.ok,
    '/busy': reply.status(503, {}, 'x'.repeat(100_000)),
    '/limited': reply.status(429, { 'retry-after-ms': '1', 'content-type': 'application/json' }, '{}'),
    '/stalled': (response) => response.writeHead(503).write('half'),
    '/reset': reply.reset,
    '/hang': reply.hang,
  },
  signals: [signal, runnerSignal],
  succeed: (origin) => readText(fetchWithoutTimeout(`${origin}/ok`, { signal })),
  mishaps: [
    (origin) => readText(fetchWithoutTimeout(`${origin}/busy`, { signal })),
    (origin) => readText(fetchWithoutTimeout(withBody('PUT', `${origin}/reset`), { signal })),
    (origin) => readText(fetchWithoutTimeout(withBody('POST', `${origin}/limited`), { signal })),
    async (origin) => (await fetchWithoutTimeout(`${origin}/stalled`, { signal })).body.cancel(),
    (origin) => fetchWithTimeout(`${origin}/hang`, { signal }),
    (origin) => fetchWithoutTimeout(`${origin}/hang`, { signal: AbortSignal.timeout(10) }),
    (origin) => readText(fetchWithoutTimeout(`${origin}/stalled`, { signal: AbortSignal.timeout(25) })),
  ],
});
