import { Timer } from '../time/timer.js';

/** A stream that always has a chunk ready would keep timers, and so a timeout's abort, from firing. */
const BYTES_PER_YIELD = 4 * 2 ** 20;

/** Buffers a body with about one copy in memory. Stops reading and rejects after `limit` bytes, or when `stop` aborts. */
export async function readBody(
  source: Request | Response,
  stop: AbortSignal,
  limit = Infinity,
): Promise<Blob> {
  // Firefox's Request shows no stream, and node-fetch's has one of another kind.
  if (!source.body?.getReader) return new Blob([await source.arrayBuffer()]);

  const reader = (source.body as ReadableStream<unknown>).getReader();
  const cancel = (): void => void reader.cancel(stop.reason).catch(() => {});
  stop.addEventListener('abort', cancel);
  try {
    const parts: Blob[] = [];
    let size = 0;
    let nextYield = BYTES_PER_YIELD;
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      if (!ArrayBuffer.isView(next.value)) throw new TypeError("A request's body must be a stream of bytes");
      size += next.value.byteLength;
      if (size > limit) throw new RangeError(`The body is longer than ${limit} bytes`);
      parts.push(new Blob([next.value as Uint8Array<ArrayBuffer>]));
      if (size < nextYield) continue;
      nextYield = size + BYTES_PER_YIELD;
      await new Promise<void>((resolve) => new Timer(0, resolve));
    }
    // A cancelled stream ends as a complete one does.
    stop.throwIfAborted();
    return new Blob(parts);
  } finally {
    stop.removeEventListener('abort', cancel);
    cancel();
  }
}
