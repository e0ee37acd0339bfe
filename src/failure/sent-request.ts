import { getHeader, searchCauses, type Shape } from './error-shape.js';
import { mayHaveStreamBody } from './fetch-request.js';
import { getStreamKind } from './streams.js';

export const IDEMPOTENT_METHODS: readonly string[] = ['GET', 'HEAD', 'OPTIONS', 'PUT', 'DELETE', 'QUERY'];

/** The strings to which `Headers` converts an absent key. */
const MISSING_KEYS: readonly string[] = ['', 'undefined', 'null'];

/** Whether the request is idempotent, by its method or by an `Idempotency-Key`. */
export function isRepeatable(method: string, headers: unknown): boolean {
  return IDEMPOTENT_METHODS.includes(method.toUpperCase()) || hasIdempotencyKey(headers);
}

export function hasIdempotencyKey(headers: unknown): boolean {
  return !MISSING_KEYS.includes(getHeader(headers, 'idempotency-key')?.trim() ?? '');
}

/** Whether the request body was, or may have been, a stream. A retry would send it empty or truncated. */
export function hadOneShotBody(error: unknown): boolean {
  return searchCauses(error, (link) => sentOneShotBody(link) || undefined) ?? false;
}

function sentOneShotBody({ config, options, request }: Shape): boolean {
  // axios, gaxios, and got and ky.
  const body = config?.data ?? config?.body ?? options?.body;
  // ky's network errors and timeouts have only a fetch `Request`.
  if (body === undefined && request?.bodyUsed !== undefined) return mayHaveStreamBody(request);
  // got makes a new stream of a `FormData` each time. Octokit has the body on its `request`.
  return !request?._nativeFormDataBody && getStreamKind(body ?? request?.body) !== undefined;
}

/** Applies `isRepeatable` to the error's request. `undefined` if the error doesn't expose one. */
export function sentRepeatableRequest({ config, request, options }: Shape): boolean | undefined {
  // axios, ky and got, in that order: axios has a `request` too, whose method a redirect may have changed.
  const sent = [config, request, options].find((candidate) => typeof candidate?.method === 'string');
  if (!sent) return undefined;
  // got shows only the last request, and a GET that follows a redirect may have begun as a POST.
  if ((request?.redirectUrls as unknown[] | undefined)?.length && sent.method === 'GET')
    return hasIdempotencyKey(sent.headers);
  return isRepeatable(sent.method as string, sent.headers);
}
