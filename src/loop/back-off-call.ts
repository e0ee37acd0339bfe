import { now } from '../time/clock.js';
import { withLazySignal } from '../cancellation/lazy-signal.js';
import { LinkedSignal } from '../cancellation/linked-signal.js';
import { ignore } from '../cancellation/scope.js';
import { check } from '../validation/check.js';
import { DELAY } from '../validation/rules.js';
import type { Pause, StopRun } from './pause.js';

/**
 * One call of a strategy's own `backOff`, as a `DelayDecision`. Its first `sleep` sets `delay`, and stays pending
 * while the loop waits. A strategy that returns without one has chosen 0.
 */
export class BackOffCall {
  delay = 0;
  waited = 0;
  readonly #pause: Pause;
  readonly #calledAt = now();
  readonly #link = new LinkedSignal([]);
  #state: 'deciding' | 'sleeping' | 'ended' = 'deciding';
  #firstSleep: PromiseWithResolvers<void> | undefined;
  /** Resolves the promise on which the loop awaits the next state. */
  #resumeLoop: (call: this) => void = ignore;

  constructor(pause: Pause) {
    this.#pause = pause;
    pause.register(undefined, (stop) => this.#stop((stop as StopRun).error));
  }

  /** Returns a promise only if `backOff` doesn't call `sleep` synchronously. */
  start(previousDelay: number | undefined): this | Promise<this> {
    void this.#callStrategy(previousDelay);
    return this.#state === 'deciding' ? this.#waitForNextState() : this;
  }

  /** Resolves the first `sleep`, and waits for `backOff` to return. */
  finish(): Promise<unknown> | undefined {
    this.#firstSleep?.resolve();
    return this.#state === 'ended' ? undefined : this.#waitForNextState();
  }

  async #callStrategy(previousDelay: number | undefined): Promise<void> {
    const { policy, attempt, error } = this.#pause;
    const sleep = (delay: number): Promise<void> => this.#sleep(delay);
    const context = withLazySignal({ previousDelay, sleep, signal: () => this.#link.signal });
    try {
      await policy.strategy.backOff(attempt, error, context);
      this.#setState('ended');
    } catch (thrown) {
      if (Object.is(thrown, error)) this.#pause.stop('exhausted');
      else this.#pause.interrupt(thrown);
    }
  }

  #sleep(delay: number): Promise<void> {
    const pause = this.#pause;
    try {
      check('delay', delay, DELAY, pause.error);
    } catch (validationError) {
      pause.interrupt(validationError);
    }
    if (this.#state === 'deciding') {
      this.delay = delay;
      this.#firstSleep = Promise.withResolvers();
      this.#setState('sleeping');
      return this.#firstSleep.promise;
    }
    const slept = pause
      .sleep(delay, 0, pause.policy.unref)
      .catch((stop: StopRun) => Promise.reject(stop.error));
    // The strategy may drop this promise.
    slept.catch(ignore);
    return slept;
  }

  /** The strategy gets the run's error, never the `StopRun`. */
  #stop(error: unknown): void {
    this.#state = 'ended';
    this.#link.abort(error);
    this.#firstSleep?.promise.catch(ignore);
    this.#firstSleep?.reject(error);
  }

  #setState(state: 'sleeping' | 'ended'): void {
    if (this.#state === 'deciding') this.waited = now() - this.#calledAt;
    this.#state = state;
    this.#resumeLoop(this);
  }

  #waitForNextState(): Promise<this> {
    return this.#pause.wait((resolve) => void (this.#resumeLoop = resolve));
  }
}
