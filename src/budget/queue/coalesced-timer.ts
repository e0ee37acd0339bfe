import { type Cancellable, Timer } from '../../time/timer.js';

export interface TimerListener {
  /** Also called after the listener has cancelled, if another listener of the same timer has not. */
  onTimer(): void;
}

/** One timer for the listeners that are due in the same millisecond. A timer each would be a sixth of a queued run's heap. */
export class CoalescedTimer implements Cancellable {
  readonly #listeners: TimerListener[] = [];
  readonly #timer: Timer;
  readonly #dueAt: number;
  readonly #unref: boolean;
  #activeCount = 0;

  private constructor(delay: number, now: number, unref: boolean) {
    this.#dueAt = Math.ceil(now + delay);
    this.#unref = unref;
    this.#timer = new Timer(delay, () => this.#fire(), unref);
  }

  /** Adds `listener` to `latest` if that timer is equivalent, and otherwise to a new one. */
  static schedule(
    listener: TimerListener,
    delay: number,
    now: number,
    unref: boolean,
    latest: CoalescedTimer | undefined,
  ): CoalescedTimer {
    const isReusable =
      // Every infinite delay is equal, and such a timer would retain each listener for as long as any is active.
      delay < Infinity &&
      latest &&
      latest.#activeCount > 0 &&
      latest.#dueAt === Math.ceil(now + delay) &&
      latest.#unref === unref;
    const timer = isReusable ? latest : new CoalescedTimer(delay, now, unref);
    timer.#listeners.push(listener);
    timer.#activeCount++;
    return timer;
  }

  cancel(): void {
    if (--this.#activeCount) return;
    this.#timer.cancel();
    this.#listeners.length = 0;
  }

  #fire(): void {
    this.#activeCount = 0;
    for (const listener of this.#listeners.splice(0)) listener.onTimer();
  }
}
