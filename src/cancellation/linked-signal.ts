import { type AbortListener, findAborted, removeAbortListener, addAbortListener } from './abort-listeners.js';

/** The source signals' only reference to a link, which can be strong or weak. */
class SourceListener implements AbortListener {
  readonly isUrgent = true;
  link: LinkedSignal | undefined;
  weakLink: WeakRef<LinkedSignal> | undefined;
  readonly #sources: readonly AbortSignal[];

  constructor(sources: readonly AbortSignal[]) {
    this.#sources = sources;
    addAbortListener(sources, this);
  }

  onAbort(signal: AbortSignal): void {
    (this.link ?? this.weakLink?.deref())?.abort(signal.reason);
  }

  release(): void {
    removeAbortListener(this.#sources, this);
    // The `FinalizationRegistry` retains this listener until its link is collected.
    this.link = undefined;
  }
}

/** This also keeps a link alive for as long as its signal is. */
const linksBySignal = /* @__PURE__ */ new WeakMap<AbortSignal, LinkedSignal>();
const keptAlive = /* @__PURE__ */ new WeakMap<object, LinkedSignal>();
const collected = /* @__PURE__ */ new FinalizationRegistry<SourceListener>((listener) => listener.release());

/**
 * A lazily created signal that aborts when any source does, or when `abort` is called. `AbortSignal.any` is slower, and
 * leaks memory on a long-lived source.
 */
export class LinkedSignal {
  #controller: AbortController | undefined;
  #listener: SourceListener | undefined;
  #abort: { readonly reason: unknown } | undefined;
  #isWeak = false;

  /** @param timeout The timeout that will abort the signal, with its expiry as a monotonic time in milliseconds. */
  constructor(
    readonly sources: readonly AbortSignal[],
    readonly timeout?: { readonly dueAt: number },
  ) {}

  /** The link that made `signal`, if one did. */
  static of(signal: AbortSignal): LinkedSignal | undefined {
    return linksBySignal.get(signal);
  }

  get signal(): AbortSignal {
    if (this.#controller) return this.#controller.signal;
    this.#controller = new AbortController();
    linksBySignal.set(this.#controller.signal, this);
    const abort = this.#abort ?? findAborted(this.sources);
    if (abort) this.#controller.abort(abort.reason);
    else if (this.sources.length) this.#listener = new SourceListener(this.sources);
    if (this.#isWeak) this.retainWeakly();
    else this.retainStrongly();
    return this.#controller.signal;
  }

  /** Only the first call sets the reason. */
  abort(reason?: unknown): void {
    this.#abort ??= { reason };
    this.#listener?.release();
    this.#listener = undefined;
    this.#controller?.abort(reason);
  }

  /** For work whose completion is unobservable. The link stays active while its signal or `owner` is reachable. */
  retainWeakly(owner?: unknown): void {
    this.#isWeak = true;
    const listener = this.#listener;
    if (!listener) return;
    listener.link = undefined;
    if (typeof owner === 'object' && owner) keptAlive.set(owner, this);
    if (listener.weakLink) return;
    listener.weakLink = new WeakRef(this);
    collected.register(this, listener);
  }

  /** For work that a run awaits, which may be reachable only through its abort listener. */
  retainStrongly(): void {
    this.#isWeak = false;
    if (this.#listener) this.#listener.link = this;
  }
}
