import { createRetryingFetch } from '../../src/http/index.js';
import { BackOffRunner, NoWaitingBackoffStrategy, type RunnerOptions } from '../../src/index.js';

test.each<[string, (response: Response) => unknown, RunnerOptions?]>([
  ['an error with the response', (response) => Promise.reject({ response })],
  ["an SDK's error with its headers", ({ status, headers }) => Promise.reject({ status, headers })],
  ['a rejected result', (response) => response, { retryIfResult: () => true }],
])('the attempts of a fetch count for the run around it, through %s', async (...[, fail, options]) => {
  const send = jest.fn(async () => new Response(null, { status: 503 }));
  const runner = new BackOffRunner(new NoWaitingBackoffStrategy(5));
  const fetchWithRetry = createRetryingFetch(runner, { fetch: send });
  await expect(
    runner.run(() => fetchWithRetry('http://localhost/').then(fail), options),
  ).rejects.toBeDefined();
  expect(send).toHaveBeenCalledTimes(5);
});

test('a run around the fetch cannot send a consumed body again', async () => {
  const send = jest.fn(async (_url: unknown, init?: RequestInit) => {
    await new Response(init!.body).text();
    return new Response(null, { status: 503 });
  });
  const runner = () => new BackOffRunner(new NoWaitingBackoffStrategy(5));
  const fetchWithRetry = createRetryingFetch(runner(), { fetch: send });
  const body = (async function* () {
    yield Buffer.from('data');
  })();
  const put = jest.fn(() => fetchWithRetry('http://localhost/', { method: 'PUT', body }));
  await expect(runner().run(put, { retryIfResult: ({ ok }) => !ok })).rejects.toThrow(
    'The body has been sent before',
  );
  expect(send).toHaveBeenCalledTimes(1);
  expect(put).toHaveBeenCalledTimes(2);
});
