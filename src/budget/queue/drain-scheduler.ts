import { Timer } from '../../time/timer.js';

/** Each admission goes on to call a task, and too many in one event-loop iteration would block it. */
const MAX_BATCH_SIZE = 100;
/** In milliseconds. */
const MAX_BATCH_DURATION = 5;

/** Schedules the draining of a queue in batches, with one timer that is set only while a run is queued. */
export class DrainScheduler {
  readonly #onDue: () => void;
  #timer: Timer | undefined;
  #dueAt = Infinity;
  #batchSize = 0;
  #batchStartedAt = -Infinity;

  constructor(onDue: () => void) {
    this.#onDue = onDue;
  }

  /** The milliseconds by which the timer is overdue, if that is positive. */
  getLag(now: number): number {
    return now - this.#dueAt;
  }

  /** Does nothing if the timer is already set for an earlier time. */
  schedule(delay: number, now: number): void {
    if (this.#dueAt <= now + delay) return;
    this.cancel();
    this.#dueAt = now + delay;
    // Unreferenced, as each queued run's own timer determines whether the process stays alive.
    this.#timer = new Timer(delay, this.#onDue, true);
  }

  cancel(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
    this.#dueAt = Infinity;
  }

  startBatch(now: number): void {
    this.cancel();
    this.#batchSize = 0;
    this.#batchStartedAt = now;
  }

  /** Returns false if the batch is full. */
  tryAddToBatch(): boolean {
    if (this.#batchSize >= MAX_BATCH_SIZE) return false;
    this.#batchSize++;
    return true;
  }

  /** An attempt that replaces one that has ended needs no timer, until the batch has lasted `MAX_BATCH_DURATION`. */
  recordRelease(now: number): void {
    if (now - this.#batchStartedAt < MAX_BATCH_DURATION) this.#batchSize = Math.max(0, this.#batchSize - 1);
    else this.schedule(0, now);
  }
}
