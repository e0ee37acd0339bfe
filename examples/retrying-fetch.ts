// A drop-in fetch, with one budget for the dependency. A POST with no Idempotency-Key is sent once.
import { BackOffRunner, ExponentialBackoffStrategy, RetryBudget } from 'backoff-runner';
import { createRetryingFetch } from 'backoff-runner/http';
import { withFlakyServer } from './flaky-server.ts';

const fetchWithRetry = createRetryingFetch(
  new BackOffRunner(new ExponentialBackoffStrategy(100, 5), {
    attemptTimeout: 2_000,
    budget: new RetryBudget(),
  }),
);

await withFlakyServer(3, async (url) => {
  for (const method of ['POST', 'GET']) {
    const response = await fetchWithRetry(url, { method });
    console.log(method, response.status, await response.text());
  }
});
