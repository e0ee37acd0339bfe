import type { Rejection } from '../loop/limiter.js';
import type { Outcome } from '../loop/outcome.js';
import { StopRun } from '../loop/pause.js';
import { now as getTime } from '../time/clock.js';
import { AdaptiveLimiter, type BudgetState, type InFlightSample } from './adaptive/adaptive-limiter.js';
import { IGNORED, type SampleResult } from './adaptive/sample.js';
import { type BudgetChange, type BudgetSettings, createLimits } from './budget-options.js';
import { AnnouncedLimit, type RemainingQuota } from './limits/announced-limit.js';
import {
  DEADLOCK_REJECTION,
  DEADLOCK_TIMEOUT,
  findDeadlockVictim,
  STALL_TIMEOUT,
} from './limits/deadlock.js';
import type { Limit } from './limits/limit.js';
import type { Rate } from './limits/rate-options.js';
import { Semaphore, type SlotHolder } from './limits/semaphore.js';
import { BudgetPermit, type BudgetRequest, type PermitOwner } from './permit.js';
import { AdmissionQueue } from './queue/admission-queue.js';
import { DeadlineEstimator, registerSignals } from './queue/deadline-estimator.js';
import { DrainScheduler } from './queue/drain-scheduler.js';
import type { Exemption } from './queue/exemption.js';
import { type QueueContext, QueuedRun, type QueueListener } from './queue/queued-run.js';
import type { Priority } from './queue/run-queue.js';
import { estimateTimeToExhaustion, getProbeCost } from './strategy-forecast.js';

// Durations are in milliseconds.
/** The adaptive state of a key expires after it has been unused for this long. */
export const KEY_TTL = 60_000;
/** The queue timeout when there is no `maxWait`. */
const DEFAULT_QUEUE_TIMEOUT = 60_000;
/** The step by which a queue timeout is extended. */
const QUEUE_TIMEOUT_EXTENSION = 10_000;
/** A drain timer that is this late shows that the process was suspended. */
const PROCESS_SUSPENSION_LAG = 1_000;
/** Nested runs lose their priority once their outermost attempt has lasted this long, as it may be a worker's loop. */
const MAX_NESTED_PRIORITY_AGE = 60_000;
/** A retry goes to the front of the queue after at most this many limited attempts. After more, its request is suspect. */
const MAX_FRONT_RETRY_COUNT = 2;

export interface KeyListener {
  onChange(change: BudgetChange): void;
  /** Runs are queued, and no slot has been released for `STALL_TIMEOUT`. */
  onStall(key: string | undefined): void;
}

/** A queued run, and the milliseconds until it may be admitted. There is no run if none can acquire a slot. */
interface Candidate {
  readonly run: QueuedRun | undefined;
  readonly delay: number;
  /** Set if the run would be admitted by its exemption, instead of by a permit of the adaptive limiter. */
  readonly exemption?: Exemption | undefined;
}

/**
 * Decides admission for one key. An attempt is admitted when every `Limit` has capacity, and the adaptive limiter has a
 * permit or the run has an `Exemption`. Until then the run is queued, and its timer may exempt it or reject it.
 */
export class KeyLimiter implements PermitOwner, QueueListener {
  readonly #key: string | undefined;
  readonly #settings: BudgetSettings;
  readonly #listener: KeyListener;
  readonly #limits: readonly Limit<SlotHolder>[];
  /** Also one of `#limits`. It takes part in ordering, as nested runs may share their ancestors' slots. */
  readonly #semaphore: Semaphore | undefined;
  readonly #queue = new AdmissionQueue();
  readonly #scheduler = new DrainScheduler(() => this.#onDrainTimer(getTime()));
  readonly #queueContext: QueueContext;
  #adaptive: AdaptiveLimiter;
  #state: BudgetState = 'healthy';
  /** The last time at which a limit, a cooldown or a suspended process blocked the queue. */
  #queueBlockedAt = -Infinity;
  #lastUsedAt: number;

  constructor(key: string | undefined, settings: BudgetSettings, listener: KeyListener, now: number) {
    this.#key = key;
    this.#settings = settings;
    this.#listener = listener;
    this.#limits = createLimits(settings, () => this.queueLength > 0);
    this.#semaphore = this.#limits.find((limit) => limit instanceof Semaphore);
    this.#queueContext = { listener: this, deadlines: new DeadlineEstimator(), latestTimer: undefined };
    this.#adaptive = new AdaptiveLimiter(settings.probesPerSecond);
    this.#lastUsedAt = now;
  }

  /** The state that was last passed to `onChange`. */
  get state(): BudgetState {
    return this.#state;
  }

  get queueLength(): number {
    return this.#queue.length;
  }

  getRemainingQuota(now: number): RemainingQuota | undefined {
    return this.#limits.find((limit) => limit instanceof AnnouncedLimit)?.getRemaining(now);
  }

  // Admission on arrival

  tryAcquire(request: BudgetRequest, now: number): BudgetPermit | undefined {
    for (const rate of this.#settings.rates) rejectIfOverweight(request.options.weight, rate);
    const { outer, attempt } = request;
    const adaptive = this.#adaptive;
    registerSignals(request.signals, request.runId, now);
    if (this.queueLength && this.#semaphore?.isReentryDelayed(outer)) return undefined;
    const parent = outer?.findUnreleasedOf(this);
    // The first run inside an attempt takes over its sample, as it makes the call that the attempt was admitted for.
    const inheritsSample = parent?.hasSample && !adaptive.isCoolingDown(now);
    // A circuit breaker can't queue, so unless it is open, a first attempt is due at once.
    const isDueAtOnce = this.#settings.maxWait === 0 && attempt === 1 && this.#state !== 'down';
    const isNext = !this.queueLength || this.#semaphore?.findReentrantSlot(outer) !== undefined;
    const hasPermit = inheritsSample || isDueAtOnce || (isNext && this.#hasAdaptivePermit(now));
    // An attempt that bypassed the adaptive limit to meet its deadline would miss it if its nested runs were queued.
    const exemption = attempt === 1 && adaptive.isUnconfirmed(now) ? parent?.exemption : undefined;
    if (!hasPermit && !exemption) return undefined;
    if (this.#getLimitDelay(request, isDueAtOnce || exemption === 'overdue', now) > 0) return undefined;
    return this.#createPermit(request, exemption, now);
  }

  acquireWithoutQueueing(request: BudgetRequest, now: number): BudgetPermit | undefined {
    return this.#getLimitDelay(request, true, now) > 0
      ? undefined
      : this.#createPermit(request, 'overdue', now);
  }

  enqueue(request: BudgetRequest, callback: QueuedRun['callback'], now: number): QueuedRun | undefined {
    const { maxWait, maxWaiting } = this.#settings;
    const { previous, outer } = request;
    if ((previous?.queueTime ?? 0) >= (maxWait ?? Infinity)) return void callback(this.#describeMaxWait());
    if (this.queueLength >= maxWaiting)
      return void callback({ reason: `the queue is full (maxWaiting is ${maxWaiting})` });

    registerSignals(request.signals, request.runId, now);
    const run = new QueuedRun(this.#queueContext, request, callback, now);
    // The parent now only waits, so it must not count against the adaptive limiter's in-flight limit.
    outer?.findUnreleasedOf(this)?.completeSample(IGNORED, now);
    const retryCount = previous?.limitedAttemptCount ?? 0;
    this.#queue.add(run, this.#getPriority(run, now), retryCount > 0 && retryCount <= MAX_FRONT_RETRY_COUNT);
    this.#adaptive.pendingCount = this.queueLength;
    this.#semaphore?.addWaiter(run, now);
    this.#scheduleDrain(now);
    run.timeoutAt = run.waitingSince + (maxWait ?? DEFAULT_QUEUE_TIMEOUT);
    run.setTimer(now);
    return run;
  }

  #getPriority(run: QueuedRun, now: number): Priority {
    const { options, attempt, outer } = run.request;
    // A worker's loop, or a task that starts its own successor, would starve other runs if its runs came first.
    const isUnbounded =
      outer &&
      (now - outer.rootAdmittedAt >= MAX_NESTED_PRIORITY_AGE || this.#semaphore?.isReentryDelayed(outer));
    return {
      isNested: outer !== undefined && !isUnbounded,
      probeCost: getProbeCost(options.strategy, attempt),
      hasDeadline: run.getDeadline(now, 'assumption') < Infinity,
    };
  }

  #hasAdaptivePermit(now: number): boolean {
    this.#lastUsedAt = now;
    return this.#adaptive.getDelay(now) === 0;
  }

  /** An attempt that `isOverdue` is delayed only by the limits that the user configured. */
  #getLimitDelay({ options, outer }: BudgetRequest, isOverdue: boolean, now: number): number {
    if (!this.#limits.length) return 0;
    // A run that would pass the next one in the queue must wait until there is capacity for that one's weight too.
    const weight = Math.max(options.weight, this.queueLength && this.#peek(now).weight);
    const request = { weight, outer, maxAnnouncedDelay: isOverdue ? 0 : options.maxRetryAfter };
    return this.#limits.reduce((max, limit) => Math.max(max, limit.getDelay(request, now)), 0);
  }

  #createPermit(
    request: BudgetRequest,
    exemption: Exemption | undefined,
    now: number,
    queueTime: number = request.previous?.queueTime ?? 0,
  ): BudgetPermit {
    const { attempt, previous, outer } = request;
    const isHealthy = this.#adaptive.state === 'healthy';
    // Failures from before the limit began are attributed to the overload, not to this run's request.
    const limitedAttemptCount = (previous?.limitedAttemptCount ?? 0) + (isHealthy ? 0 : 1);
    // A guess about one run's signal must not take permits away from the retries of others.
    const isCharged = exemption !== 'guessed';
    const sample =
      outer?.findUnreleasedOf(this)?.takeSample() ??
      this.#adaptive.acquire(isHealthy ? attempt : limitedAttemptCount, isCharged, now);
    const permit = new BudgetPermit(
      this,
      request,
      { sample, exemption, limitedAttemptCount, queueTime },
      now,
    );
    for (const limit of this.#limits) limit.acquire(permit, now);
    return permit;
  }

  // Admission from the queue

  #drain(now: number): void {
    while (this.queueLength) {
      const { run, exemption, delay } = this.#selectCandidate(now);
      if (!run || delay > 0 || !this.#scheduler.tryAddToBatch()) {
        this.#scheduleDrain(now, delay);
        break;
      }
      this.#queue.recordAdmission(!exemption && this.#adaptive.isProbing);
      this.#dequeue(run);
      run.callback(this.#createPermit(run.request, exemption, now, now - run.waitingSince));
    }
    this.refreshState(now);
  }

  #scheduleDrain(now: number, delay?: number): void {
    if (!this.queueLength) return;
    delay ??= this.#selectCandidate(now).delay;
    // No event marks a deadlock, so a full semaphore is polled.
    this.#scheduler.schedule(this.#semaphore?.isFull ? Math.min(delay, DEADLOCK_TIMEOUT) : delay, now);
  }

  #onDrainTimer(now: number): void {
    this.#detectProcessSuspension(now);
    this.#adaptive.timerLag = this.#scheduler.getLag(now);
    this.#scheduler.startBatch(now);
    if (this.#semaphore?.isFull) this.#checkForDeadlock(this.#semaphore, now);
    this.#drain(now);
  }

  /** The next run in the queue's order, unless an exempt run can be admitted sooner. */
  #selectCandidate(now: number): Candidate {
    const adaptiveDelay = this.#adaptive.getDelay(now);
    const { run, delay: limitDelay } = this.#findNext(now);
    if (limitDelay > adaptiveDelay && this.#adaptive.state !== 'down') this.#markQueueBlocked(now);
    if (run && limitDelay > 0 && !this.#semaphore?.isFull) this.#queue.setHeadOfLine(run);

    let soonest: Candidate = { run, delay: Math.max(adaptiveDelay, limitDelay) };
    for (const exemption of this.#queue.exemptions) {
      if (soonest.delay === 0) break;
      if (exemption === 'unconfirmed' && this.#adaptive.isCoolingDown(now)) continue;
      const exempt = this.#findNext(now, exemption);
      if (exempt.delay < soonest.delay) soonest = exempt;
    }
    return soonest;
  }

  /** The next run, or the next with `exemption`, and its delay under the limits alone. */
  #findNext(now: number, exemption?: Exemption): Candidate {
    // While every slot is taken, only a run that is nested in a slot's holder can proceed.
    const run = this.#semaphore?.isFull
      ? this.#semaphore.findReentrantRun<QueuedRun>(
          now,
          (waiter) => !exemption || waiter.exemption === exemption,
        )
      : this.#peek(now, exemption);
    return {
      run,
      exemption,
      delay: run ? this.#getLimitDelay(run.request, exemption === 'overdue', now) : Infinity,
    };
  }

  #peek(now: number, exemption?: Exemption): QueuedRun {
    return exemption
      ? this.#queue.peekExempt(exemption, now)
      : this.#queue.peek(this.#adaptive.isProbing, now);
  }

  #dequeue(run: QueuedRun): void {
    run.clearTimer();
    this.#queue.remove(run);
    this.#adaptive.pendingCount = this.queueLength;
    if (!this.queueLength) this.#scheduler.cancel();
  }

  #checkForDeadlock(semaphore: Semaphore, now: number): void {
    const stallDuration = now - semaphore.lastProgressAt;
    if (stallDuration < DEADLOCK_TIMEOUT) return;
    const victim = findDeadlockVictim(semaphore, now) as QueuedRun | undefined;
    if (victim) {
      victim.callback(DEADLOCK_REJECTION);
      // The attempt around it may wait for other runs too.
      this.#scheduleDrain(now, 0);
    } else if (stallDuration >= STALL_TIMEOUT) this.#listener.onStall(this.#key);
  }

  // Exemption and rejection of queued runs

  onTimer(run: QueuedRun, now: number): void {
    const byTimeout = now >= run.timeoutAt ? this.#handleQueueTimeout(run, now) : undefined;
    if (typeof byTimeout === 'object') return run.callback(byTimeout);
    const exemption = byTimeout ?? this.#findDeadlineExemption(run, now);
    const isNew = exemption && exemption !== run.exemption && run.exemption !== 'overdue';
    if (isNew) this.#queue.setExemption(run, exemption);
    run.setTimer(now);
    if (isNew) this.#drain(now);
  }

  onCancel(run: QueuedRun, now: number): void {
    // Checked before its abort is recorded, so that a single cancellation is not taken for a deadline.
    const wasOldest = !run.node!.previous;
    if (wasOldest && run.isStale(now)) this.#queue.recordMissedDeadline();
    this.#queueContext.deadlines.recordAborts(run.request.signals, now);
    this.#dequeue(run);
    this.#scheduleDrain(now);
  }

  #findDeadlineExemption(run: QueuedRun, now: number): Exemption | undefined {
    const adaptive = this.#adaptive;
    // Signals that timed out predict a deadline, but a prediction must not spend the last retry of a run.
    const isLastRetry = !run.isFirstAttempt && run.priority.probeCost === 'last-attempt';
    const deadline = run.getDeadline(now, isLastRetry ? undefined : 'timeouts');
    if (run.isFirstAttempt && run.isHalfwayTo(deadline, now)) return 'overdue';
    if (adaptive.state === 'healthy') return undefined;
    if (this.#isLimitTooUncertain(deadline, now)) return 'unconfirmed';
    if (!run.isFirstAttempt) return undefined;

    const guess = run.getDeadline(now, 'assumption');
    // Under a rate limit, runs that bypass it on an assumption would cause the failures that it prevents.
    const halfwayGuess = adaptive.hasOutage ? guess : run.getDeadline(now, 'aborts');
    return run.isHalfwayTo(halfwayGuess, now) || this.#isLimitTooUncertain(guess, now)
      ? 'guessed'
      : undefined;
  }

  /** Whether the adaptive limit is too uncertain to make a run miss `deadline`. */
  #isLimitTooUncertain(deadline: number, now: number): boolean {
    const adaptive = this.#adaptive;
    return (
      deadline < Infinity &&
      !adaptive.isCoolingDown(now) &&
      !adaptive.justifiesMissingDeadline(deadline - now)
    );
  }

  /** With no `maxWait`, only a retry is rejected, in a confirmed outage or overload that has outlasted its strategy. */
  #handleQueueTimeout(run: QueuedRun, now: number): Rejection | Exemption | undefined {
    if (this.#settings.maxWait !== undefined) return this.#describeMaxWait();
    run.timeoutAt = now + QUEUE_TIMEOUT_EXTENSION;
    if (run.exemption || this.#isQueueTimeoutSuspended(now)) return undefined;
    if (run.isFirstAttempt) return 'overdue';
    const adaptive = this.#adaptive;
    if (adaptive.isUnconfirmed(now)) return 'unconfirmed';

    const { options, attempt } = run.request;
    const { failureDuration } = adaptive.baseline;
    const minDelay = Math.min(adaptive.retryAfter, DEFAULT_QUEUE_TIMEOUT);
    const duration = estimateTimeToExhaustion(options.strategy, attempt, failureDuration, minDelay);
    // A strategy whose end can't be predicted must reach it by making its attempts.
    if (duration === undefined) return 'unconfirmed';
    run.timeoutAt = run.exhaustedAt ??= run.waitingSince + duration;
    return now < run.exhaustedAt ? undefined : { reason: 'the service is down or overloaded' };
  }

  #describeMaxWait(): Rejection {
    const cause = this.#state === 'healthy' ? 'a limit has no capacity' : `the service is ${this.#state}`;
    return { reason: `maxWait (${this.#settings.maxWait} ms) expired, as ${cause}` };
  }

  /** True while the queue is shrinking, or was recently blocked by something other than the adaptive rate. */
  #isQueueTimeoutSuspended(now: number): boolean {
    this.#detectProcessSuspension(now);
    this.#selectCandidate(now);
    if (now - this.#queueBlockedAt < DEFAULT_QUEUE_TIMEOUT) return true;
    return this.#queue.isShrinking && this.#hasRecentSuccess(now);
  }

  #hasRecentSuccess(now: number): boolean {
    return now - this.#adaptive.lastSuccessAt < DEFAULT_QUEUE_TIMEOUT;
  }

  #detectProcessSuspension(now: number): void {
    if (this.#scheduler.getLag(now) >= PROCESS_SUSPENSION_LAG) this.#markQueueBlocked(now);
  }

  #markQueueBlocked(until: number): void {
    this.#queueBlockedAt = Math.max(this.#queueBlockedAt, until);
  }

  // Events of permits

  get tracksNestedRuns(): boolean {
    return this.#limits.length > 0 || this.#adaptive.state !== 'healthy';
  }

  onStart(permit: BudgetPermit): void {
    if (!this.#limits.some((limit) => 'start' in limit)) return;
    const now = getTime();
    for (const limit of this.#limits) limit.start?.(permit, now);
    this.#scheduleDrain(now);
  }

  onOutcome(permit: BudgetPermit, outcome: Outcome, now: number): void {
    if (!this.#limits.some((limit) => 'record' in limit)) return;
    for (const limit of this.#limits) limit.record?.(permit, outcome, now);
    this.#scheduleDrain(now);
  }

  onRelease(permit: BudgetPermit): void {
    if (!this.#limits.length && !permit.signals.length) return;
    const now = getTime();
    if (permit.signals.some(({ aborted }) => aborted) && permit.wasMostlyQueued(now))
      this.onLateAdmission(now);
    this.#queueContext.deadlines.recordAborts(permit.signals, now);
    let hasFreedCapacity = false;
    for (const limit of this.#limits) hasFreedCapacity = limit.release(permit, now) || hasFreedCapacity;
    if (!hasFreedCapacity || !this.queueLength) return;
    this.#scheduler.recordRelease(now);
    this.#drain(now);
  }

  onLateAdmission(now: number): void {
    if (this.queueLength && this.#peek(now).isStale(now)) this.#queue.recordMissedDeadline();
  }

  onSample(sample: InFlightSample, result: SampleResult, now: number): void {
    this.#lastUsedAt = now;
    sample.limiter.record(sample, result, now);
    // Suspend the queue timeout until `cooldownEndsAt`, unless the service has sent nothing but retry-after delays.
    if (this.#hasRecentSuccess(now)) this.#markQueueBlocked(this.#adaptive.cooldownEndsAt);
    this.#drain(now);
  }

  // State and eviction

  /** Updates `state`, as no timer does so while the queue is empty. */
  refreshState(now: number): void {
    this.#adaptive.removeUnusedLimit(now, this.queueLength > 0 && this.#findNext(now).delay > 0);
    const { state } = this.#adaptive;
    if (state === this.#state) return;
    this.#state = state;
    this.#listener.onChange({ key: this.#key, state });
  }

  /** Discards the adaptive state. The queue and the limits are kept. */
  reset(now: number): void {
    this.#adaptive = new AdaptiveLimiter(this.#settings.probesPerSecond);
    this.#adaptive.pendingCount = this.queueLength;
    this.#queueContext.deadlines = new DeadlineEstimator();
    this.#lastUsedAt = now;
    this.#drain(now);
  }

  /** Whether the adaptive state may be discarded. With `expiresEarly`, one with no recent failures has no TTL. */
  isExpired(now: number, expiresEarly: boolean): boolean {
    const adaptive = this.#adaptive;
    if (this.queueLength || adaptive.inFlightCount || adaptive.isCoolingDown(now)) return false;
    return now - this.#lastUsedAt >= KEY_TTL || (expiresEarly && adaptive.hasNoRecentFailures);
  }

  hasIdleLimits(now: number): boolean {
    return this.#limits.every((limit) => limit.isIdle(now));
  }
}

function rejectIfOverweight(weight: number, { option, max, per, burst }: Rate): void {
  if (option !== 'maxWeight' || weight <= (burst ?? max)) return;
  const limit = burst ? `with a burst of ${burst}` : `of ${max} in ${per} ms`;
  const error = new RangeError(`A weight of ${weight} can never fit under a maxWeight ${limit}`);
  // The flag prevents outer runs from retrying it.
  throw new StopRun('budget', Object.assign(error, { retryable: false }));
}
