// Has no types of Node, as `tsc --init` sets `types: []`.
import { BackOffRunner, ConstantBackoffStrategy } from 'backoff-runner';

export async function fetchText(url: string): Promise<string> {
  using runner = new BackOffRunner(new ConstantBackoffStrategy(1, 3), {
    retryIfResult: (response) => response instanceof Response && !response.ok,
  });
  const response = await runner.run(({ signal }) => fetch(url, { signal }));
  return response.text();
}

/** Without `using`, the run would wait for an hour. */
export function startRunAndDispose(): Promise<string> {
  using runner = new BackOffRunner(new ConstantBackoffStrategy(3_600_000, 3));
  return runner
    .run(({ attempt }) => Promise.reject(attempt))
    .catch((attempt) => `Ended at attempt ${attempt}`);
}
