import { getHeader, tryRead } from '../failure/error-shape.js';
import { getDataProperty, hasMethod, getStreamKind } from '../failure/streams.js';
import { isAbortable } from '../cancellation/inert-signal.js';
import { PLAIN_OBJECT } from '../validation/check.js';

const MAX_DEPTH = 6;
/** Reaches `{ request: { signal } }`. A deeper signal more likely belongs to a client than to the caller. */
const SIGNAL_DEPTH = 2;
const MAX_OBJECTS = 5_000;
/** Per object or collection, so that one large array doesn't exhaust `MAX_OBJECTS`. */
const MAX_CHILDREN = 1_000;

interface Found {
  readonly value: object;
  readonly holder: object;
  readonly depth: number;
}

/** Caches the first keys of each object that has more than `MAX_CHILDREN`, as `Object.keys` is slow on those. */
const oversizedObjectKeys = new WeakMap<object, string[]>();

export interface SearchResult {
  /** Includes iterators. */
  readonly streams: readonly object[];
  readonly signals: readonly AbortSignal[];
}

/** A breadth-first search of a call's arguments for streams and signals. It invokes no getter. */
export function searchArguments(args: readonly unknown[]): SearchResult {
  const streams: object[] = [];
  const signals: AbortSignal[] = [];
  const seen = new Set<unknown>();
  const pending: Found[] = args.filter(isObject).map((value) => ({ value, holder: args, depth: 0 }));
  for (const { value, holder, depth } of pending) {
    if (seen.has(value)) continue;
    seen.add(value);
    // A Proxy may throw on any access.
    tryRead(value, () => {
      if (getStreamKind(value)) {
        if (isPayload(value, holder, depth)) streams.push(value);
      } else if (hasMethod(value, 'throwIfAborted') && hasMethod(value, 'addEventListener')) {
        // Stricter than the rule for the `signal` option, as this value was not declared to be a signal.
        if (depth <= SIGNAL_DEPTH && isAbortable(value as AbortSignal)) signals.push(value as AbortSignal);
      } else if (depth < MAX_DEPTH && pending.length < MAX_OBJECTS) {
        for (const part of getChildValues(value).filter(isObject))
          pending.push({ value: part, holder: value, depth: depth + 1 });
      }
    });
  }
  return { streams, signals };
}

/** A logger, a client's socket and a request that a body parser has read are streams, but not the call's data. */
function isPayload(stream: object, holder: object, depth: number): boolean {
  const isLogger = hasMethod(stream, 'warn');
  const isConnection = hasMethod(stream, 'setNoDelay') || getDataProperty(stream, '_isStdio');
  if (isLogger || (isConnection && depth > 0)) return false;
  const isReceived = 'httpVersion' in stream && (stream as { readableEnded?: boolean }).readableEnded;
  return !(isReceived && [stream, holder].some(hasParsedBody));
}

function hasParsedBody(request: object): boolean {
  const body = getDataProperty(request, 'body');
  if (body === undefined || getStreamKind(body)) return false;
  // Express 4 gives every request a `body` of `{}`, and sets `_body` on those that it has parsed.
  const isEmpty =
    PLAIN_OBJECT.test(body) && Object.getPrototypeOf(body) !== null && !Object.keys(body as object).length;
  if (!isEmpty || getDataProperty(request, '_body') === true) return true;
  return getHeader((request as { headers?: unknown }).headers, 'content-length') === String('{}'.length);
}

function getChildValues(value: object): unknown[] {
  // An event emitter is a client or a connection, whose streams are internal and not the call's payload.
  if (ArrayBuffer.isView(value) || hasMethod(value, 'emit')) return [];
  const tag = getDataProperty(value, Symbol.toStringTag);
  if (tag === 'Map') return takeFirst(Map.prototype.values.call(value));
  if (tag === 'Set') return takeFirst(Set.prototype.values.call(value));
  const keys = Array.isArray(value)
    ? takeFirst<number>(Array.prototype.keys.call(value))
    : getFirstKeys(value);
  return keys.map((key) => getDataProperty(value, key));
}

function getFirstKeys(value: object): string[] {
  const keys = oversizedObjectKeys.get(value) ?? Object.keys(value);
  const first = keys.slice(0, MAX_CHILDREN);
  if (keys.length > MAX_CHILDREN) oversizedObjectKeys.set(value, first);
  return first;
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

function takeFirst<T>(items: IteratorObject<T>): T[] {
  return items.take(MAX_CHILDREN).toArray();
}
