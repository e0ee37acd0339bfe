import { createAsyncContext } from '../util/async-context.js';
import type { Send } from './exchange.js';

type Fetch = typeof fetch;
type FetchThrough = (send: Send, ...args: Parameters<Fetch>) => Promise<Response>;

/** Identifies an attempt that passes through a global fetch that may call the retrying fetch again. */
interface AttemptMarker {
  /** False once the attempt has settled, as a timer that it started keeps its async context. */
  isInFlight: boolean;
}

const ATTEMPT_MARKER = Symbol('backoff-runner');
type MarkedInit = RequestInit & { [ATTEMPT_MARKER]?: AttemptMarker };

/**
 * Returns a fetch that sends each attempt through the current global fetch. If that wraps the returned function, as a
 * tracer may, the re-entrant call is forwarded to the original global fetch.
 *
 * A re-entrant call is detected by its marker, which is on `init`, and in the async context for a wrapper that drops
 * `init`.
 */
export function wrapGlobalFetch(fetchThrough: FetchThrough): Fetch {
  const original = globalThis.fetch;
  const context = createAsyncContext<AttemptMarker>();

  async function sendThrough(wrapper: Send, input: string | Request, init: RequestInit): Promise<Response> {
    const marker: AttemptMarker = { isInFlight: true };
    try {
      return await context.run(marker, (marked: MarkedInit) => wrapper(input, marked), {
        ...init,
        [ATTEMPT_MARKER]: marker,
      });
    } finally {
      marker.isInFlight = false;
    }
  }

  return function retryingFetch(input, init?: MarkedInit): Promise<Response> {
    const marker = init?.[ATTEMPT_MARKER] ?? context.getStore();
    if (marker?.isInFlight) return original(input, init);

    const current = globalThis.fetch;
    if (current === original || current === retryingFetch) return fetchThrough(original, input, init);
    return fetchThrough((...args) => sendThrough(current, ...args), input, init);
  };
}
