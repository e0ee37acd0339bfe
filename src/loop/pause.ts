import type { GiveUpReason } from '../failure/give-ups.js';
import type { CloseListener, CloseSubscription } from '../cancellation/closer.js';
import { Scope } from '../cancellation/scope.js';
import { Timer } from '../time/timer.js';
import type { Policy } from './options.js';
import type { RunClock } from './timeouts.js';

/** What a step of the loop throws to end the run. It never reaches the user's code. */
export class StopRun {
  constructor(
    readonly reason: GiveUpReason,
    readonly error: unknown,
  ) {}

  /** Anything else that a step throws came from one of the user's callbacks. */
  static from(thrown: unknown): StopRun {
    return thrown instanceof StopRun ? thrown : new StopRun('callback-failed', thrown);
  }
}

/**
 * The interval before an attempt. The loop's steps wait in this scope, so that an abort, `close()` or the deadline
 * interrupts them with a `StopRun`. The first interruption takes precedence over any later error.
 */
export class Pause extends Scope implements CloseListener {
  readonly #closeSubscription: CloseSubscription;
  readonly #clock: RunClock | undefined;

  /**
   * @param attempt The number of the attempt that failed, or 0 before the first.
   * @param error What it failed with.
   */
  constructor(
    readonly policy: Policy,
    readonly attempt: number,
    readonly error: unknown,
    signals: readonly AbortSignal[],
    clock: RunClock | undefined,
  ) {
    super(signals);
    this.#clock = clock;
    this.#closeSubscription = policy.closer.addListener(this);
    const timeLeft = clock?.timeLeft() ?? Infinity;
    if (timeLeft < Infinity) this.register(new Timer(timeLeft, () => this.stop('deadline'), policy.unref));
  }

  /** Ends the run with the task's last error. A step of the loop also throws the returned value; a callback doesn't. */
  stop(reason: GiveUpReason): StopRun {
    return this.interrupt(new StopRun(reason, this.error));
  }

  /** Ends the run if it has been stopped, or if a wait of `delay` would reach its deadline. */
  ensureTimeFor(delay: number): void {
    if (this.#clock && delay >= this.#clock.timeLeft()) throw this.stop('deadline');
    this.throwIfInterrupted();
  }

  override interrupt(thrown: unknown): StopRun {
    return super.interrupt(StopRun.from(thrown)) as StopRun;
  }

  override onAbort(signal: AbortSignal): void {
    this.interrupt(new StopRun('aborted', signal.reason));
  }

  onClose(): void {
    this.stop('closed');
  }

  override release(): void {
    super.release();
    this.policy.closer.removeListener(this.#closeSubscription);
  }
}
