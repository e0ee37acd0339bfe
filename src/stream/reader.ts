import { PermanentError } from '../failure/errors.js';
import { getStreamKind } from '../failure/streams.js';
import { assertNotObservable } from '../loop/attempt.js';
import { formatValidationMessage } from '../validation/check.js';

/** What `iterate` reads: a sync or async iterable, or a promise of one. */
export type IterateSource<T> = AnyIterable<T> | PromiseLike<AnyIterable<T>>;
type AnyIterable<T> = AsyncIterable<T> | Iterable<T | PromiseLike<T>>;

/** An iterator over any kind of source. */
export interface Reader<T> {
  next(): Step<T> | PromiseLike<Step<T>>;
  return?(): unknown;
}
type Step<T> = { done: true } | { done?: false; value: T | PromiseLike<T> };

type Probed<T> = Partial<AsyncIterable<T> & Iterable<T> & PromiseLike<unknown> & { destroy(): void }>;

/**
 * Streams are closed directly, as an iterator's `return` waits for a stalled read and keeps the connection open. `used`
 * has the run's earlier iterators. A generator, identified by its `throw` method, reports `done` after it has failed,
 * so reusing one would lose items.
 */
export function createReader<T>(source: IterateSource<T>, used: WeakSet<object>): Reader<T> {
  const probed = Object(source) as Probed<T>;
  const kind = getStreamKind(source);
  if (kind === 'web') {
    const web = (source as ReadableStream<T>).getReader();
    return { next: () => web.read(), return: () => web.cancel() };
  }

  const iterator = probed[Symbol.asyncIterator]?.() ?? probed[Symbol.iterator]?.();
  const isReusedGenerator = iterator?.throw && used.has(iterator);
  if (iterator && !isReusedGenerator) {
    used.add(iterator);
    return kind === 'node' ? { next: () => iterator.next(), return: () => probed.destroy?.() } : iterator;
  }
  assertNotObservable(source, 'open');
  if (!probed.then)
    throw new PermanentError(new TypeError(formatValidationMessage('source', 'a new iterable', source)));

  // A source that is still opening is closed once it is open.
  const opened = Promise.resolve(source).then((value) => createReader(value, used));
  return { next: async () => (await opened).next(), return: async () => (await opened).return?.() };
}
