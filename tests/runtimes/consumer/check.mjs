// The same checks for every runtime. Each path of the server fails in its own way, and then succeeds.
import { BackOffRunner, ExponentialBackoffStrategy, giveUpOf, RetryBudget } from 'backoff-runner';
import { createRunner } from 'backoff-runner/config';
import { createRetryingFetch } from 'backoff-runner/http';
import { withBackoff } from 'backoff-runner/rxjs';
import { defer, firstValueFrom } from 'rxjs';

const never = () => new Promise(() => {});
const getErrorName = (error) => error.name;

/** The retrying fetch is the global one, and a tracer wraps that. */
async function fetchThroughTracer(runner, url) {
  const original = globalThis.fetch;
  const inner = createRetryingFetch(runner);
  globalThis.fetch = async (input, init) => inner(await input, { ...init });
  try {
    return await (await fetch(url)).text();
  } finally {
    globalThis.fetch = original;
  }
}

/** The runner is closed during a back-off, after the failed response's body has been buffered. */
async function keptResponse(url) {
  const runner = createRunner({ initialDelay: '1h' });
  const onRetry = () => void setTimeout(() => runner.close(), 100);
  const response = await createRetryingFetch(runner.with({ onRetry }))(url);
  return `${response.status} ${await response.text()}`;
}

function resubscribed(runner) {
  let subscriptions = 0;
  const source = defer(async () =>
    ++subscriptions < 3 ? Promise.reject(new Error('Not yet')) : subscriptions,
  );
  return firstValueFrom(source.pipe(withBackoff(runner)));
}

/** A service fails until the budget detects the outage, and thirty callers reach it through nested runs. */
async function runThroughOutage() {
  let isUp = false;
  const budget = new RetryBudget({ onChange: ({ state }) => (isUp ||= state === 'down') });
  const runner = new BackOffRunner(new ExponentialBackoffStrategy(5, 20), { budget });
  await runner.run(() => 'a first answer');
  const call = async () => (isUp ? 'served' : Promise.reject(new Error('Down')));
  const results = await Promise.all(Array.from({ length: 30 }, () => runner.run(() => runner.run(call))));
  return { served: results.length, waiting: budget.status().waiting };
}

export async function check(url, deadUrl) {
  const runner = new BackOffRunner(new ExponentialBackoffStrategy(5, 5), { budget: new RetryBudget() });
  const fetchWithRetry = createRetryingFetch(runner.with({ attemptTimeout: 1_000 }));
  const readText = async (request) => (await fetchWithRetry(request)).text();
  let refusedConnectionRetries = 0;
  await createRetryingFetch(runner.with({ onRetry: () => refusedConnectionRetries++ }))(deadUrl).catch(
    getErrorName,
  );

  return {
    retries: await runner.run(({ attempt }) =>
      attempt < 3 ? Promise.reject(new Error('Not yet')) : attempt,
    ),
    attemptTimeout: await runner.run(never, { attemptTimeout: 5 }).catch(getErrorName),
    totalTimeout: await runner.run(never, { totalTimeout: 5 }).catch(getErrorName),
    cancelsAWait: await createRunner({ initialDelay: '1h' })
      .run(() => Promise.reject(new Error('Down')), { signal: AbortSignal.timeout(20) })
      .catch(getErrorName),
    resubscribed: await resubscribed(runner),
    outage: await runThroughOutage(),
    gaveUp: await runner.run(() => Promise.reject({ status: 401 })).catch((error) => giveUpOf(error).reason),
    oneCopy: createRunner() instanceof BackOffRunner,
    refusedConnectionRetries,
    busy: await readText(new Request(`${url}busy`, { method: 'PUT', body: 'same bytes' })),
    reset: await readText(`${url}reset`),
    hang: await readText(`${url}hang`),
    invited: await readText(new Request(`${url}limited`, { method: 'POST', body: 'same order' })),
    traced: await fetchThroughTracer(runner, `${url}traced`),
    kept: await keptResponse(`${url}down`),
  };
}
