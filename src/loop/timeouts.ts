import { now } from '../time/clock.js';
import { Timer } from '../time/timer.js';
import type { Policy } from './options.js';
import { AttemptInterrupted, type Failure } from './outcome.js';

/** Reading the clock is a large part of the cost of a first-attempt success, so only these options enable it. */
export function needsClock({ totalTimeout, resetAfter, onSuccess, onGiveUp }: Policy): boolean {
  return totalTimeout < Infinity || resetAfter < Infinity || onSuccess.length > 0 || onGiveUp.length > 0;
}

export function hasTimeout({ attemptTimeout, totalTimeout }: Policy): boolean {
  return attemptTimeout < Infinity || totalTimeout < Infinity;
}

/** The times of one run: its age, its deadline, and how long its latest attempt has lasted. */
export class RunClock {
  readonly #policy: Policy;
  readonly #startedAt = now();
  #deadline: number;
  /** When the latest attempt will have lasted for `resetAfter`. */
  #healthyAt = Infinity;
  #lastItemAt = -Infinity;

  constructor(policy: Policy) {
    this.#policy = policy;
    this.#deadline = this.#startedAt + policy.totalTimeout;
  }

  elapsed(): number {
    return now() - this.#startedAt;
  }

  timeLeft(): number {
    return timeUntil(this.#deadline);
  }

  restartDeadline(): void {
    this.#deadline = timeIn(this.#policy.totalTimeout);
  }

  /** Returns the milliseconds that the attempt may take before the deadline. */
  beginAttempt(): number {
    this.#healthyAt = timeIn(this.#policy.resetAfter);
    return this.#timeLeftUnlessHealthy(this.#deadline);
  }

  /** Returns the milliseconds that a stream's next item may take. Each item has the whole `totalTimeout`. */
  awaitNextItem(): number {
    if (this.#healthyAt < Infinity) this.#lastItemAt = now();
    return this.#timeLeftUnlessHealthy(timeIn(this.#policy.totalTimeout));
  }

  /** Whether the attempt lasted for `resetAfter`, excluding time spent stalled or in an inner run's retries. */
  wasHealthy({ kind, inner }: Failure): boolean {
    if (this.#healthyAt === Infinity || kind === 'deadline') return false;
    const workedUntil = kind === 'timeout' ? this.#lastItemAt : (inner?.failingSince ?? now());
    return workedUntil >= this.#healthyAt;
  }

  /** The deadline doesn't apply to an attempt that reaches `resetAfter` first. */
  #timeLeftUnlessHealthy(deadline: number): number {
    return this.#healthyAt <= deadline ? Infinity : timeUntil(deadline);
  }
}

function timeIn(duration: number): number {
  return duration < Infinity ? now() + duration : Infinity;
}

function timeUntil(time: number): number {
  return time < Infinity ? time - now() : Infinity;
}

/** Fails an attempt that outlasts `attemptTimeout` or the run's deadline, even if its task never returns. */
export class AttemptTimeout {
  hasFired = false;
  dueAt = Infinity;
  readonly #attemptTimeout: number;
  #timer: Timer | undefined;
  #interrupt: ((interruption: AttemptInterrupted) => void) | undefined;

  constructor(attemptTimeout: number) {
    this.#attemptTimeout = attemptTimeout;
  }

  /** Starts the timeout, or starts it again. `timeLeft` is until the run's deadline. */
  start(timeLeft: number): void {
    const limit = Math.min(this.#attemptTimeout, timeLeft);
    this.stop();
    if (limit === Infinity) return;
    this.dueAt = now() + limit;
    this.#timer = new Timer(limit, () => {
      this.hasFired = true;
      this.#interrupt?.(new AttemptInterrupted(limit < timeLeft ? 'timeout' : 'deadline'));
    });
  }

  stop(): void {
    this.#timer?.cancel();
    if (!this.hasFired) this.dueAt = Infinity;
  }

  /** Settles like `result`, unless the timeout fires first. A later rejection is passed to `onLateFailure`. */
  guard<T>(result: T | PromiseLike<T>, onLateFailure: (thrown: unknown) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#interrupt = reject;
      Promise.resolve(result).then(resolve, (thrown: unknown) => {
        if (this.hasFired) onLateFailure(thrown);
        reject(thrown);
      });
    });
  }
}
