import { tryRead } from '../failure/error-shape.js';
import { hasIdempotencyKey } from '../failure/sent-request.js';
import { createEquivalentBody, createIdenticalBody, type RequestBody } from './request-body.js';

type FetchInput = Parameters<typeof fetch>[0];

/** The arguments of one fetch call, fixed so that the caller can no longer change what an attempt sends. */
export interface FrozenRequest {
  readonly input: string | Request;
  readonly init: RequestInit;
  readonly body: RequestBody;
  readonly signal: AbortSignal | undefined;
  /** It has an `Idempotency-Key`. */
  readonly keyed: boolean;
  /** Its method or its `Idempotency-Key` makes a duplicate request harmless. */
  readonly idempotent: boolean;
}

/** `input` is passed on, not cloned or rebuilt: that would lose extensions such as a `dispatcher`. */
export function freezeRequest(
  given: FetchInput,
  givenInit: RequestInit,
  methods: readonly string[],
): FrozenRequest {
  const input = isRequest(given) ? given : String(given);
  const request = typeof input === 'string' ? undefined : input;
  const headers = new Headers(givenInit.headers ?? request?.headers);
  const init = copyOptions(givenInit, request);
  init.headers = headers;

  const keyed = hasIdempotencyKey(headers);
  // A server would treat the string "undefined" as a key, and replay another request's response.
  if (!keyed) headers.delete('idempotency-key');
  const idempotent = keyed || methods.includes((init.method ?? request?.method ?? 'GET').toUpperCase());

  const bodyOwner = (init.body ?? null) === null && hasUnreadBody(request) ? request : undefined;
  const body = idempotent
    ? createIdenticalBody(init.body, bodyOwner, headers)
    : createEquivalentBody(init.body, bodyOwner);
  const signal = (init.signal === undefined ? request?.signal : init.signal) ?? undefined;
  return { input, init, body, signal, keyed, idempotent };
}

/** Returns `undefined` for a malformed URL, which fetch itself reports. */
export function getOrigin({ input }: FrozenRequest): string | undefined {
  // In a browser's page or worker, a URL may be relative.
  const { location } = globalThis as { location?: { href: string } };
  const url = typeof input === 'string' ? input : input.url;
  return tryRead(url, () => new URL(url, location?.href).origin);
}

function isRequest(input: FetchInput): input is Request {
  return typeof (input as Partial<Request> | undefined)?.arrayBuffer === 'function';
}

/** fetch itself rejects a used body. In Firefox `body` is always `undefined`, so only the method indicates one. */
function hasUnreadBody(request: Request | undefined): boolean {
  if (!request || request.body === null || request.bodyUsed) return false;
  return request.method !== 'GET' && request.method !== 'HEAD';
}

function copyOptions(init: RequestInit, request: Request | undefined): RequestInit {
  // fetch resets a Request's referrer as soon as it gets any `init`.
  const copy: Record<string, unknown> = request
    ? { referrer: request.referrer, referrerPolicy: request.referrerPolicy }
    : {};
  // Not a spread: in `fetch(url, request)` the options are inherited.
  for (const key in init) copy[key] = init[key as keyof RequestInit];
  return copy;
}
