import { Timer } from '../time/timer.js';
import { readBody } from './read-body.js';

const MAX_BYTES = 2 ** 20;
const READ_TIMEOUT_MS = 500;

/** False if there is no body, a hook has locked or read it, or it is not a web stream. */
export function canReadAhead({ body, bodyUsed }: Response): boolean {
  return typeof body?.getReader === 'function' && !body.locked && !bodyUsed;
}

/**
 * Reads a clone of `response`, which frees the connection and leaves the body to be read. Resolves to `undefined` if
 * the body exceeds `MAX_BYTES` or `READ_TIMEOUT_MS`, or fails.
 */
export async function readAhead(response: Response): Promise<Blob | undefined> {
  const timeout = new AbortController();
  const timer = new Timer(READ_TIMEOUT_MS, () => timeout.abort());
  try {
    return await readBody(response.clone(), timeout.signal, MAX_BYTES);
  } catch {
    return undefined;
  } finally {
    timer.cancel();
  }
}

/** A copy of `response` whose body rejects with the cause. A cancelled body would read as an empty stream. */
export function copyWithFailedBody(response: Response): Response {
  const error = new TypeError("The response's body was too long or too slow to keep while waiting to retry");
  const body = new ReadableStream({ start: (controller) => controller.error(error) });
  const copy = new Response(body, { status: response.status, headers: response.headers });
  // The constructor cannot set the first three, and rejects some values of `statusText` that a server may send.
  for (const name of ['url', 'redirected', 'type', 'statusText'] as const) {
    Object.defineProperty(copy, name, { value: response[name] });
  }
  return copy;
}
