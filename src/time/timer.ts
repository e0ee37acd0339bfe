/** In milliseconds. `setTimeout` fires immediately for a longer delay. */
export const MAX_TIMER_DELAY = 2 ** 31 - 1;

export interface Cancellable {
  cancel(): void;
}

/** A `setTimeout` of any length, `Infinity` included. */
export class Timer implements Cancellable {
  #handle: ReturnType<typeof setTimeout> | undefined;

  constructor(delay: number, callback: () => void, unref?: boolean) {
    this.#start(delay, callback, unref);
  }

  cancel(): void {
    clearTimeout(this.#handle);
  }

  #start(delay: number, callback: () => void, unref?: boolean): void {
    this.#handle =
      delay > MAX_TIMER_DELAY
        ? setTimeout(() => this.#start(delay - MAX_TIMER_DELAY, callback, unref), MAX_TIMER_DELAY)
        : setTimeout(callback, Math.max(0, Math.ceil(delay)));
    // In browsers the handle is a number.
    if (unref) this.#handle.unref?.();
  }
}
