// Calls a flaky HTTP server through an exponential strategy.
import { BackOffRunner, ExponentialBackoffStrategy, logRetries } from 'backoff-runner';
import { withFlakyServer } from './flaky-server.ts';

const runner = new BackOffRunner(new ExponentialBackoffStrategy(100, 5), {
  attemptTimeout: 2_000,
  onRetry: logRetries(console.log),
});

await withFlakyServer(3, async (url) => {
  const text = await runner.run(async ({ signal }) => {
    const response = await fetch(url, { signal });
    const body = await response.text();
    if (!response.ok) throw new Error(`Status ${response.status}`);
    return body;
  });
  console.log(`Succeeded: ${text}`);
});
