// A fetch `Request` exposes every body as a stream, so its fields don't show what the body was made from.
import { getHeader, type Shape } from './error-shape.js';

/** The content types that ky's `json` option, a string and `URLSearchParams` give a request. */
const IN_MEMORY_CONTENT_TYPE =
  /^application\/json$|^(text\/plain|application\/x-www-form-urlencoded);charset=utf-8$/i;

/** False only if `request` has no body, or shows that its body was made from data in memory. */
export function mayHaveStreamBody(request: Shape): boolean {
  if (!request.body) return false;
  // Copying a request whose body is unread would consume that body.
  const message = request.bodyUsed ? getNoCorsCopyError(request) : '';
  if (message.includes('made from ReadableStream')) return true;
  if (message.includes('has already been used')) return false;
  // Bun and Deno don't validate the mode, which leaves only the content type.
  return !IN_MEMORY_CONTENT_TYPE.test(getHeader(request.headers, 'content-type') ?? '');
}

/**
 * The message with which `Request` rejects a copy of a used request. The Fetch standard rejects a stream body in
 * "no-cors" mode before it rejects a used body, so the message distinguishes a stream from data in memory.
 */
function getNoCorsCopyError(request: Shape): string {
  try {
    new Request(request as unknown as Request, { method: 'POST', mode: 'no-cors' });
    return '';
  } catch (error) {
    return (error as Error).message;
  }
}
