import type { Rejection } from '../../loop/limiter.js';
import { now } from '../../time/clock.js';
import type { Cancellable } from '../../time/timer.js';
import type { SlotWaiter } from '../limits/semaphore.js';
import type { BudgetPermit, BudgetRequest } from '../permit.js';
import { CoalescedTimer, type TimerListener } from './coalesced-timer.js';
import { type Basis, type DeadlineEstimator, getKnownDeadline } from './deadline-estimator.js';
import type { Exemption } from './exemption.js';
import type { Priority, Queueable, QueueNode } from './run-queue.js';

/** The mean share of the time to its deadline after which a run is checked for an exemption. */
const CHECK_INTERVAL_SHARE = 0.2;
/** In milliseconds. */
const MIN_CHECK_INTERVAL = 10;

/** Decides what becomes of a queued run. */
export interface QueueListener {
  onTimer(run: QueuedRun, now: number): void;
  onCancel(run: QueuedRun, now: number): void;
}

/** What the queued runs of one key share. */
export interface QueueContext {
  readonly listener: QueueListener;
  deadlines: DeadlineEstimator;
  latestTimer: CoalescedTimer | undefined;
}

/** A run in a queue, with its deadlines and its timer. */
export class QueuedRun implements Queueable, SlotWaiter, TimerListener, Cancellable {
  /** `undefined` once it has left the queue. */
  node: QueueNode<QueuedRun> | undefined;
  exemption: Exemption | undefined;
  exemptNode: QueueNode<QueuedRun> | undefined;
  timeoutAt = Infinity;
  /** When its strategy would have given up with no budget. Estimated at most once. */
  exhaustedAt: number | undefined;
  readonly #context: QueueContext;
  #timer: CoalescedTimer | undefined;

  constructor(
    context: QueueContext,
    readonly request: BudgetRequest,
    readonly callback: (result: BudgetPermit | Rejection) => void,
    readonly queuedAt: number,
  ) {
    this.#context = context;
  }

  get isQueued(): boolean {
    return this.node !== undefined;
  }

  get priority(): Priority {
    return this.node!.item.level.priority;
  }

  get isFirstAttempt(): boolean {
    return this.request.attempt === 1;
  }

  get weight(): number {
    return this.request.options.weight;
  }

  get outer(): BudgetPermit | undefined {
    return this.request.outer;
  }

  /** When it would have joined the queue, had its queue time over all attempts been contiguous. */
  get waitingSince(): number {
    return this.queuedAt - (this.request.previous?.queueTime ?? 0);
  }

  /** Its known deadline: its `totalTimeout`, or a timeout of an outer run. With a `basis`, its signals count too. */
  getDeadline(now: number, basis?: Basis): number {
    const { timeLeft, signals } = this.request;
    const estimate = basis ? this.#context.deadlines.estimateDeadline(signals, basis, now) : Infinity;
    return Math.min(this.queuedAt + timeLeft, getKnownDeadline(signals), estimate);
  }

  /** Whether half of the time from joining the queue to `deadline` has elapsed. */
  isHalfwayTo(deadline: number, now: number): boolean {
    return now - this.queuedAt >= deadline - now;
  }

  isStale(now: number): boolean {
    return this.isHalfwayTo(this.getDeadline(now, 'aborts'), now);
  }

  /** Sets the timer for `timeoutAt`, the next check of its deadline, or half-way to that, whichever is first. */
  setTimer(now: number): void {
    const basis = this.isFirstAttempt ? 'assumption' : 'timeouts';
    const deadline = this.exemption === 'overdue' ? Infinity : this.getDeadline(now, basis);
    let delay = this.timeoutAt - now;
    if (deadline < Infinity) {
      // Jittered, so that runs that arrived together don't bypass the adaptive limit together.
      const timeToCheck = (deadline - now) * CHECK_INTERVAL_SHARE * (0.5 + Math.random());
      const timeToHalfway = this.isHalfwayTo(deadline, now) ? Infinity : (this.queuedAt + deadline) / 2 - now;
      delay = Math.min(delay, timeToHalfway, Math.max(timeToCheck, MIN_CHECK_INTERVAL));
    }
    const context = this.#context;
    this.#timer = CoalescedTimer.schedule(this, delay, now, this.request.options.unref, context.latestTimer);
    context.latestTimer = this.#timer;
  }

  clearTimer(): void {
    this.#timer?.cancel();
  }

  onTimer(): void {
    this.#timer = undefined;
    if (this.isQueued) this.#context.listener.onTimer(this, now());
  }

  cancel(): void {
    if (this.isQueued) this.#context.listener.onCancel(this, now());
  }
}
