import { createRetryingFetch, HttpStatusError, parseRetryAfter } from 'backoff-runner/http';

export const createFetch = (...args: Parameters<typeof createRetryingFetch>) => ({
  runner: args[0],
  options: args[1],
  fetch: createRetryingFetch(...args),
});
export const error = new HttpStatusError(new Response());
export const delay = parseRetryAfter('1');
