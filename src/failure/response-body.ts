import { ignore } from '../cancellation/scope.js';
import { searchCauses, type Shape, getStatus } from './error-shape.js';

// An unread response body keeps its connection open, which can exhaust the connection pool.

interface Body {
  readonly readableFlowing?: boolean | null;
  readonly locked?: boolean;
  on(event: 'error', listener: () => void): Body;
  destroy(): void;
  cancel(): Promise<void>;
}

/**
 * The body of an error's response, or of a rejected result. axios stores it as `data`, fetch and undici as `body`, and
 * in `node:http` it is the response itself.
 */
function getResponseBody({ response, result }: Shape): Body | undefined {
  const message = response ?? (result && getStatus(result) ? result : undefined);
  return (message?.data ?? message?.body ?? message) as Body | undefined;
}

/** Called before the delay, as a Node agent's pool is often too small to spare a connection until the delay ends. */
export function destroyNodeBody(error: unknown): void {
  searchCauses(error, (link) => {
    const body = getResponseBody(link);
    // `readableFlowing` is null until a hook starts reading. undici emits an error when an unread body is destroyed.
    if (body?.readableFlowing === null) body.on('error', ignore).destroy();
  });
}

/** Called when the next attempt starts. Until then, the run may still give up and return this response. */
export function cancelWebBody(error: unknown): void {
  searchCauses(error, (link) => {
    const body = getResponseBody(link);
    if (body?.locked === false) body.cancel().catch(ignore);
  });
}
