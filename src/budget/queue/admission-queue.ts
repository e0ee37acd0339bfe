import type { Exemption } from './exemption.js';
import type { QueuedRun } from './queued-run.js';
import { type Priority, RunQueue } from './run-queue.js';

/** The queue of one key: all runs in order, and a second index of those that are exempt from the adaptive limit. */
export class AdmissionQueue {
  readonly #runs = new RunQueue<QueuedRun>();
  /** Has no empty queue. */
  readonly #exemptRuns = new Map<Exemption, RunQueue<QueuedRun>>();
  #headOfLine: QueuedRun | undefined;

  get length(): number {
    return this.#runs.length;
  }

  get isShrinking(): boolean {
    return this.#runs.isShrinking;
  }

  /** The exemptions that at least one run has. */
  get exemptions(): Iterable<Exemption> {
    return this.#exemptRuns.keys();
  }

  add(run: QueuedRun, priority: Priority, atFront: boolean): void {
    run.node = this.#runs.add(run, priority, atFront);
  }

  setExemption(run: QueuedRun, exemption: Exemption): void {
    this.#removeExemption(run);
    if (!this.#exemptRuns.has(exemption)) this.#exemptRuns.set(exemption, new RunQueue());
    run.exemption = exemption;
    run.exemptNode = this.#exemptRuns.get(exemption)!.add(run, run.priority, false);
  }

  remove(run: QueuedRun): void {
    this.#removeExemption(run);
    this.#runs.remove(run.node!);
    run.node = undefined;
    if (run === this.#headOfLine) this.#headOfLine = undefined;
  }

  /** The next run. Only a nested run passes the head of the line. */
  peek(isProbe: boolean, now: number): QueuedRun {
    const run = isProbe ? this.#runs.peekProbe(now) : this.#runs.peek(now);
    const head = this.#headOfLine;
    return !head || (run.priority.isNested && !head.priority.isNested) ? run : head;
  }

  peekExempt(exemption: Exemption, now: number): QueuedRun {
    return this.#exemptRuns.get(exemption)!.peek(now);
  }

  /** Keeps a run next while it waits for a rate limit, so that lighter runs can't take its capacity. */
  setHeadOfLine(run: QueuedRun): void {
    this.#headOfLine = run;
  }

  recordAdmission(isProbe: boolean): void {
    this.#runs.recordAdmission(isProbe);
  }

  recordMissedDeadline(): void {
    for (const queue of [this.#runs, ...this.#exemptRuns.values()]) queue.recordMissedDeadline();
  }

  #removeExemption({ exemption, exemptNode }: QueuedRun): void {
    if (!exemption) return;
    const queue = this.#exemptRuns.get(exemption)!;
    queue.remove(exemptNode!);
    if (!queue.length) this.#exemptRuns.delete(exemption);
  }
}
