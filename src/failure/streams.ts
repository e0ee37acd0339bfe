// Detects streams by duck typing, without invoking a user's getters.

/** `message` is a `Request` or a `Response`. An `opaque` one, such as an iterator, doesn't show whether it was used. */
export type StreamKind = 'node' | 'web' | 'message' | 'opaque';

/** The inspected fields of a Node stream. The two states are private, but no public field reveals a write. */
interface NodeStream extends Partial<NodeJS.EventEmitter> {
  readonly _readableState?: unknown;
  readonly _writableState?: { readonly sync?: boolean };
  readonly readableDidRead?: boolean;
  readonly readableFlowing?: boolean | null;
  readonly readableEnded?: boolean;
  readonly writableLength?: number;
  readonly writableEnded?: boolean;
  readonly destroyed?: boolean;
  readonly headersSent?: boolean;
}

/** A field or method, own or inherited, unless it is a getter. */
export function getDataProperty(value: object, key: PropertyKey): unknown {
  for (let owner: unknown = value; owner; owner = Object.getPrototypeOf(owner)) {
    const descriptor = Object.getOwnPropertyDescriptor(owner, key);
    if (descriptor) return descriptor.value;
  }
  return undefined;
}

export function hasMethod(value: object, name: PropertyKey): boolean {
  return name in value && typeof getDataProperty(value, name) === 'function';
}

/** Returns `undefined` for a value that is reusable. */
export function getStreamKind(value: unknown): StreamKind | undefined {
  if (typeof value !== 'object' || !value) return undefined;
  const has = (name: PropertyKey): boolean => hasMethod(value, name);
  if (has('pipe') && has('on')) return 'node';
  if (has('getReader')) return 'web';
  if (has('arrayBuffer') && 'bodyUsed' in value) return 'message';
  const isIterator = has(Symbol.asyncIterator) || (has('next') && has(Symbol.iterator));
  const isFileHandle = has('readableWebStream');
  const isWebPart = has('getWriter') || (has('releaseLock') && (has('read') || has('write')));
  return isIterator ||
    isFileHandle ||
    isWebPart ||
    getDataProperty(value, Symbol.toStringTag) === 'TransformStream'
    ? 'opaque'
    : undefined;
}

/** Whether the stream has been, or may have been, read or written. */
export function isUsed(stream: object): boolean {
  switch (getStreamKind(stream)) {
    case 'node':
      return isUsedNodeStream(stream);
    case 'web':
      return isDisturbed(stream as ReadableStream);
    case 'message':
      return (stream as Response).bodyUsed;
    default:
      return true;
  }
}

/** Whether a Node stream is in flowing mode, in which it loses data that has no consumer. */
export function isFlowing(stream: object): boolean {
  return getStreamKind(stream) === 'node' && (stream as NodeStream).readableFlowing === true;
}

function isUsedNodeStream(stream: NodeStream): boolean {
  const { _readableState: readable, _writableState: writable } = stream;
  // An HTTP response, or else an old-style stream such as form-data.
  if (!readable && !writable) return stream.headersSent ?? true;
  // An attached pipe or reader will consume the data, even if none has arrived yet.
  const isTaken = !stream.readableEnded && (stream.readableFlowing !== null || stream.destroyed);
  const wasRead = readable && (stream.readableDidRead !== false || isTaken);
  // `sync` is true until the first write.
  const hasData = writable?.sync !== true || stream.writableLength;
  const wasWritten =
    writable && (hasData || stream.writableEnded || stream.destroyed || stream.listenerCount?.('unpipe'));
  return Boolean(wasRead || wasWritten);
}

/** A web stream doesn't expose whether it was read, but `Response` throws for one that is disturbed or locked. */
function isDisturbed(stream: ReadableStream): boolean {
  try {
    new Response(stream);
    return false;
  } catch {
    return true;
  }
}
