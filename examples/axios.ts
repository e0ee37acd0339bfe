// isSafeToRetry narrows the default rule to transient failures of requests that may be sent twice.
import axios from 'axios';
import { BackOffRunner, ExponentialBackoffStrategy } from 'backoff-runner';
import { isSafeToRetry } from 'backoff-runner/http';
import { withFlakyServer } from './flaky-server.ts';

const runner = new BackOffRunner(new ExponentialBackoffStrategy(100, 5), { retryIf: isSafeToRetry });

await withFlakyServer(2, async (url) => {
  // axios's own timeout: unlike the runner's, its error exposes the request, which isSafeToRetry needs.
  const { data } = await runner.run(({ signal }) => axios.get<string>(url, { signal, timeout: 2_000 }));
  console.log(data);
});
