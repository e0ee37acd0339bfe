import { type AbortListener, removeAbortListener, addAbortListener } from './abort-listeners.js';
import { type Cancellable, Timer } from '../time/timer.js';

/** A zero delay needs no timer, but one in this many uses one, so that an endless retry loop doesn't starve I/O. */
const WAITS_PER_YIELD = 50;

/** A linked list, as most scopes have one entry and an array takes three times the memory. */
interface Registration {
  readonly resource: Cancellable | void;
  readonly reject: ((error: unknown) => void) | undefined;
  readonly next: Registration | undefined;
}

export function ignore(): void {}

/** Owns a group of waits. An interruption rejects them all, and `release` cancels their timers and listeners. */
export class Scope implements AbortListener {
  readonly #signals: readonly AbortSignal[];
  #registrations: Registration | undefined;
  #interruption: { readonly error: unknown } | undefined;

  constructor(signals: readonly AbortSignal[]) {
    this.#signals = signals;
    addAbortListener(signals, this);
  }

  onAbort(signal: AbortSignal): void {
    this.interrupt(signal.reason);
  }

  /** Cancels `resource` when the scope ends, and calls `reject` if it ends by interruption. */
  register(resource: Cancellable | void, reject?: (error: unknown) => void): void {
    this.#registrations = { resource, reject, next: this.#registrations };
    if (this.#interruption) this.release();
  }

  wait<T>(
    start: (resolve: (value: T) => void, reject: (error: unknown) => void) => Cancellable | void,
  ): Promise<T> {
    return new Promise((resolve, reject) => this.register(start(resolve, reject), reject));
  }

  /** Awaits user code, which may never settle, until the scope is interrupted. */
  race<T>(result: T | PromiseLike<T>): Promise<T> {
    return this.wait((resolve, reject) => {
      Promise.resolve(result).then(resolve, reject);
    });
  }

  /** `ordinal` counts the caller's waits from 1. */
  sleep(delay: number, ordinal: number, unref?: boolean): Promise<void> {
    const needsTimer = delay > 0 || ordinal % WAITS_PER_YIELD === 0;
    return this.wait<void>((resolve) => (needsTimer ? new Timer(delay, resolve, unref) : resolve()));
  }

  /** Returns the error of the first interruption. Later errors are discarded. */
  interrupt(error: unknown): unknown {
    this.#interruption ??= { error };
    this.release();
    return this.#interruption.error;
  }

  throwIfInterrupted(): void {
    if (this.#interruption) throw this.#interruption.error;
  }

  release(): void {
    removeAbortListener(this.#signals, this);
    while (this.#registrations) {
      const { resource, reject, next } = this.#registrations;
      this.#registrations = next;
      resource?.cancel();
      if (this.#interruption) reject?.(this.#interruption.error);
    }
  }
}
