import type { AttemptContext, RunSetup } from '../loop/options.js';
import { findAborted } from '../cancellation/abort-listeners.js';
import { ignore } from '../cancellation/scope.js';
import { Checkpoint } from './checkpoint.js';
import { type IterateSource, type Reader, createReader } from './reader.js';
import { StreamRun, type StreamSource } from './stream-run.js';

/** The argument of the function that opens the source for `iterate`. */
export interface IterateContext<T> extends AttemptContext {
  /** The last item that was delivered, to resume after. `undefined` until there is one. */
  readonly last: T | undefined;
}

/** Opens a new source for `iterate`, at the start and after each failure. */
export type OpenSource<T, Last = T> = (context: IterateContext<Last>) => IterateSource<T>;

export function iterate<T>(setup: RunSetup, open: OpenSource<T>): AsyncGenerator<T, void, undefined> {
  let feed: Feed<T> | undefined;

  async function* generate(): AsyncGenerator<T, void, undefined> {
    feed = new Feed(setup, open);
    try {
      for (let item = await feed.next(); item !== END; item = await feed.next()) yield item;
    } finally {
      await feed.close();
    }
  }

  const items = generate();
  // A generator queues these calls behind a pending `next`, which would keep reading and retrying with no consumer.
  for (const method of ['return', 'throw'] as const) {
    const queue = items[method].bind(items);
    items[method] = (value: void) => {
      feed?.interrupt();
      return queue(value);
    };
  }
  return items;
}

const END = Symbol();

/** The source of one attempt, and the two ways to end that attempt. */
interface OpenedSource<T> {
  readonly reader: Reader<T>;
  readonly end: () => void;
  readonly fail: (error: unknown) => void;
}

/** Reads one item for each request of the consumer, from the current source or the next one that the run opens. */
class Feed<T> implements StreamSource {
  readonly #setup: RunSetup;
  readonly #open: OpenSource<T>;
  readonly #stream: StreamRun;
  readonly #checkpoint = new Checkpoint<T>();
  readonly #usedIterators = new WeakSet();
  #current: OpenedSource<T> | undefined;
  /** The source that is still to be closed. */
  #unclosed: Reader<T> | undefined;
  #runEnded: Promise<void> | undefined;
  /** These settle the consumer's pending request for an item. */
  #deliver: (item: T | typeof END) => void = ignore;
  #reject: (error: unknown) => void = ignore;
  #isReading = false;
  #wasInterrupted = false;

  constructor(setup: RunSetup, open: OpenSource<T>) {
    this.#setup = setup;
    this.#open = open;
    // The attempt's own signal can abort a stalled source when the consumer stops.
    this.#stream = new StreamRun(setup, this, { needsOwnSignal: true });
  }

  next(): Promise<T | typeof END> {
    return new Promise((deliver, reject) => {
      this.#deliver = deliver;
      this.#reject = reject;
      this.#isReading = true;
      if (this.#current) return this.#resume(this.#current);
      this.#runEnded ??= this.#stream.start().then(
        () => this.#deliver(END),
        (error: unknown) => this.#reject(error),
      );
    });
  }

  /** The consumer is stopping. Cancels the read or the back-off delay, if an item is pending. */
  interrupt(): void {
    if (!this.#isReading) return;
    const { attempt, run } = this.#stream;
    run.cancel('closed');
    attempt?.report(undefined);
    attempt?.link?.abort();
    this.#wasInterrupted = true;
    this.#closeSource().catch(ignore);
  }

  /** The consumer has stopped, or the run has ended. As in `for await`, an error from closing the source propagates. */
  async close(): Promise<void> {
    this.#isReading = false;
    this.#current?.end();
    await this.#runEnded;
    await this.#closeSource();
  }

  read(context: AttemptContext): Promise<void> {
    return new Promise((end, reject) => {
      // Not a spread, which would make the context's signal even if the source never reads it.
      const source = this.#open(Object.assign(context, { last: this.#checkpoint.last }));
      this.#unclosed = createReader(source, this.#usedIterators);
      // An error that the interruption caused counts as the end of the source.
      const fail = (error: unknown): void => (this.#wasInterrupted ? end() : reject(error));
      this.#current = { reader: this.#unclosed, end, fail };
      this.#readItem(this.#current).then(this.#deliver, fail);
    });
  }

  /** Closes a failed or stalled source without awaiting it, and ignores any error from closing. */
  abandon(): void {
    this.#current = undefined;
    this.#closeSource().catch(ignore);
  }

  #resume(source: OpenedSource<T>): void {
    const aborted = findAborted(this.#setup.signals);
    if (aborted) return source.fail(aborted.reason);
    // Reset again, so that the consumer's processing time doesn't count towards the deadline.
    this.#resetCount();
    this.#stream.attempt?.link?.retainStrongly();
    this.#stream.awaitNextItem();
    this.#readItem(source).then(this.#deliver, source.fail);
  }

  async #readItem(source: OpenedSource<T>): Promise<T | typeof END> {
    const step = await source.reader.next();
    const item = step.done ? END : await step.value;
    if (item !== END && this.#setup.policy.retryIfResult && source === this.#current)
      await this.#stream.checkItem(item);
    if (source !== this.#current) throw new Error('The item came after its attempt was over');
    if (item === END) return this.#finish(source);

    this.#isReading = false;
    this.#stream.recordItem();
    this.#resetCount();
    this.#checkpoint.save(item);
    // The consumer may never request another item, and then the caller's signal must not retain the source.
    this.#stream.attempt?.link?.retainWeakly();
    return item;
  }

  async #finish(source: OpenedSource<T>): Promise<typeof END> {
    // Some sources, such as readline's, end without an error when they are aborted.
    findAborted(this.#setup.signals)?.throwIfAborted();
    this.#current = this.#unclosed = undefined;
    source.end();
    await this.#runEnded;
    return END;
  }

  #resetCount(): void {
    if (this.#setup.policy.resetAfter === Infinity) this.#stream.run.resetAttempts();
  }

  async #closeSource(): Promise<void> {
    const reader = this.#unclosed;
    this.#unclosed = undefined;
    await reader?.return?.();
  }
}
