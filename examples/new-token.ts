// The retrying fetch, with a token that is renewed after a 401.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { BackOffRunner, ExponentialBackoffStrategy, RetryBudget } from 'backoff-runner';
import { createRetryingFetch, HttpStatusError } from 'backoff-runner/http';

const runner = new BackOffRunner(new ExponentialBackoffStrategy(100, 3), {
  budget: new RetryBudget({ maxConcurrent: 2 }),
  // One limit for all of the runner's calls, instead of one for each origin.
  budgetKey: 'orders',
});

let token = 'expired';
let renewal: Promise<string> | undefined;
const fetchToken = async (): Promise<string> => 'fresh';

async function renewToken(): Promise<string> {
  // The login bypasses the budget, as the attempts that await it may hold every slot.
  token = await runner.run(fetchToken, { budget: false });
  return token;
}

const renewingRunner = runner.with({
  async onRetry({ error }) {
    if (!(error instanceof HttpStatusError) || error.status !== 401) return;
    // Calls that fail together share one renewal.
    renewal ??= renewToken().finally(() => (renewal = undefined));
    await renewal;
  },
});

const fetchWithToken = createRetryingFetch(renewingRunner, {
  statuses: [401, 408, 429, 500, 502, 503, 504],
  // This is called for each attempt, so a retry sends the latest token.
  async fetch(input, init) {
    const headers = new Headers(init?.headers);
    headers.set('authorization', `Bearer ${await (renewal ?? token)}`);
    return fetch(input, { ...init, headers });
  },
});

const server = createServer(({ headers: { authorization } }, response) => {
  response
    .writeHead(authorization === 'Bearer fresh' ? 200 : 401, { connection: 'close' })
    .end(authorization);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

async function printResponse(): Promise<void> {
  const response = await fetchWithToken(url);
  console.log(response.status, await response.text());
}

await Promise.all(Array.from({ length: 10 }, printResponse));
server.close();
