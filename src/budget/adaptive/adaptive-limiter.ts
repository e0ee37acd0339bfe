import { LinkedList, type ListNode } from '../../util/linked-list.js';
import { AdaptiveRate, getRoundTripPadding } from './adaptive-rate.js';
import { Baseline } from './baseline.js';
import { OutageDetector } from './outage-detector.js';
import { isFirstAttempt, type Sample, type SampleResult, SUCCESS } from './sample.js';
import type { SampleWindow } from './sample-window.js';

/** `healthy` has no adaptive limit, `limited` has an adaptive rate limit, and `down` admits only probes. */
export type BudgetState = 'healthy' | 'limited' | 'down';

/** A sample that has not completed. `window` and `node` are set only if it was charged to an adaptive limit. */
export interface InFlightSample extends Sample {
  /** The limiter that admitted it, which `reset()` may have replaced since. */
  readonly limiter: AdaptiveLimiter;
  window: SampleWindow | undefined;
  node: ListNode<InFlightSample> | undefined;
}

interface Outage {
  readonly startedAt: number;
  /** Samples with a higher `sequenceNumber` are probes. */
  readonly lastSequenceNumber: number;
  /** False while the outage is only suspected. */
  isDown: boolean;
}

// Durations are in milliseconds.
/** Limiting starts when dropped first attempts outnumber successes by this many, at a baseline success rate of 1. */
const FAILURE_THRESHOLD = 10;
/** An outage is confirmed once there has been no success for this long. */
const MIN_DOWNTIME = 1_000;
/** For this long after an outage begins, a long queue shortens the probe interval, as most outages are short. */
const FAST_PROBING_DURATION = 6_000;
/** The minimum rate limit, as a share of the probe rate. */
const MIN_RATE_RATIO = 0.1;
/** If a sample window takes longer than this, the rate limit tracks capacity too slowly to justify a missed deadline. */
const MAX_RESPONSIVE_WINDOW_DURATION = 1_000;
/** A sample counts as a success after `ratio` × the usual duration, within these bounds: it may be a connection. */
const LONG_LIVED_THRESHOLD = { ratio: 4, min: 1_000, max: 60_000 };
/** The rate limit is removed when no permit was taken for `ratio` × (attempt duration + permit interval). */
const IDLE_TIMEOUT = { ratio: 4, min: 5_000 };
/** Permits that accrued during the last `timerLag`, within these bounds, may still be taken, so that lag costs no throughput. */
const CATCH_UP = { min: 10, max: 500 };
/** Attempts that bypass the limit consume future permits, up to this far ahead. */
const MAX_DEBT = 500;
/** How long a 429 marks the service as one that throttles. */
const THROTTLING_TTL = 60_000;

/**
 * The adaptive rate limiter and circuit breaker of one key. It is a state machine that takes samples and the current
 * time, and has no timer, promise or queue of its own.
 */
export class AdaptiveLimiter {
  /** The number of runs that await a permit, which the owner keeps up to date. */
  pendingCount = 0;
  /** The milliseconds by which the owner's latest timer was late. */
  timerLag = 0;
  inFlightCount = 0;
  lastSuccessAt = -Infinity;
  /** A lower rate has been shown to reduce failures since the state was last `healthy`. */
  isOverloadConfirmed = false;
  /** The retry-after delay of the latest dropped sample, in milliseconds. */
  retryAfter = 0;
  /** No permit is issued before this time, as the service sent a retry-after delay during an outage. */
  cooldownEndsAt = -Infinity;
  readonly baseline = new Baseline();
  readonly #probeInterval: number;
  readonly #outageDetector = new OutageDetector(this.baseline);
  /** The samples in flight that were charged to an adaptive limit, oldest first. */
  readonly #limitedSamples = new LinkedList<InFlightSample>();
  // At most one of these two is defined.
  #adaptiveRate: AdaptiveRate | undefined;
  #outage: Outage | undefined;
  #excessFailures = 0;
  #slowStartThreshold = Infinity;
  #sentCount = 0;
  #lastPermitAt = -Infinity;
  #lastThrottledAt = -Infinity;
  #lastTimeoutAt = -Infinity;

  constructor(probesPerSecond: number) {
    this.#probeInterval = 1000 / probesPerSecond;
  }

  get state(): BudgetState {
    if (this.#outage) return this.#outage.isDown ? 'down' : 'limited';
    return this.#adaptiveRate ? 'limited' : 'healthy';
  }

  /** An outage is suspected or confirmed. */
  get hasOutage(): boolean {
    return this.#outage !== undefined;
  }

  /** The state is `healthy`, and successes have offset every drop. */
  get hasNoRecentFailures(): boolean {
    return this.state === 'healthy' && !this.#excessFailures && !this.#outageDetector.hasConsecutiveFailures;
  }

  /** The next attempt is a probe, of an outage or of a decreased rate, and so is likely to fail. */
  get isProbing(): boolean {
    return this.#adaptiveRate?.isProbing ?? this.hasOutage;
  }

  isThrottling(now: number): boolean {
    return now - this.#lastThrottledAt < THROTTLING_TTL;
  }

  isCoolingDown(now: number): boolean {
    return now < this.cooldownEndsAt;
  }

  /** Neither an outage, nor an overload, nor a cooldown is confirmed. */
  isUnconfirmed(now: number): boolean {
    return this.state !== 'down' && !this.isOverloadConfirmed && !this.isCoolingDown(now);
  }

  /** Whether the limit is reliable enough to delay a run whose deadline is `timeLeft` milliseconds away. */
  justifiesMissingDeadline(timeLeft: number): boolean {
    const adaptiveRate = this.#adaptiveRate;
    // A suspected outage doesn't justify a deadline that comes before the next probe.
    if (!adaptiveRate)
      return this.#outage !== undefined && (this.#outage.isDown || timeLeft > this.#probeInterval);
    const { windowDuration, isDecreased } = adaptiveRate;
    if (windowDuration >= MAX_RESPONSIVE_WINDOW_DURATION) return false;
    return this.isOverloadConfirmed || (isDecreased && windowDuration < timeLeft);
  }

  /** The milliseconds until a permit is available, or until the result may change with no new sample. */
  getDelay(now: number): number {
    if (this.state === 'healthy') return 0;
    const timeToNextExpiry = this.#expireLongLivedSamples(now);
    if (this.isCoolingDown(now)) return this.cooldownEndsAt - now;
    const isProbeInFlight =
      this.#outage?.isDown &&
      (this.#limitedSamples.last?.item.sequenceNumber ?? 0) > this.#outage.lastSequenceNumber;
    if (isProbeInFlight || this.#adaptiveRate?.isAtInFlightLimit) return timeToNextExpiry;
    return Math.max(0, Math.min(this.#lastPermitAt + this.#getPermitInterval() - now, timeToNextExpiry));
  }

  /**
   * Starts a sample. If it `isCharged`, it consumes a permit, even one that has not accrued yet. Otherwise the limit
   * neither counts it nor evaluates it in a sample window.
   */
  acquire(attempt: number, isCharged: boolean, now: number): InFlightSample {
    this.inFlightCount++;
    const sample: InFlightSample = {
      limiter: this,
      sequenceNumber: ++this.#sentCount,
      sentAt: now,
      attempt,
      window: undefined,
      node: undefined,
    };
    if (!isCharged || this.state === 'healthy') return sample;
    const scheduledAt = this.#lastPermitAt + this.#getPermitInterval();
    const earliest = this.#outage ? now : now - Math.min(Math.max(this.timerLag, CATCH_UP.min), CATCH_UP.max);
    this.#lastPermitAt = Math.min(Math.max(scheduledAt, earliest), now + MAX_DEBT);
    sample.node = this.#limitedSamples.push(sample);
    sample.window = this.#adaptiveRate?.add(sample);
    return sample;
  }

  /** Completes a sample. */
  record(sample: InFlightSample, result: SampleResult, now: number): void {
    const { outcome, retryAfter = 0 } = result;
    this.inFlightCount--;
    if (outcome === 'dropped') this.retryAfter = retryAfter;
    if (outcome !== 'ignored') this.baseline.recordDuration(outcome === 'success', now - sample.sentAt);
    const hasExpired = sample.node?.isLinked === false;
    if (!hasExpired) this.#update(sample, result, now);
  }

  /** Returns to `healthy` if the rate limit delays nothing. `isAtConfiguredLimit` means that another limit does. */
  removeUnusedLimit(now: number, isAtConfiguredLimit: boolean = false): void {
    if (this.state === 'healthy') return;
    this.#expireLongLivedSamples(now);
    const adaptiveRate = this.#adaptiveRate;
    if (!adaptiveRate) return;
    const { isApplicationLimited, isLossFree, confirmedRate } = adaptiveRate;
    if (this.pendingCount && !(isAtConfiguredLimit && isApplicationLimited)) return;
    const hasDrained = isLossFree && confirmedRate > 0 && !this.inFlightCount;
    const cycleTime = this.baseline.attemptDuration + this.#getPermitInterval();
    const isIdle = now - this.#lastPermitAt >= Math.max(IDLE_TIMEOUT.min, IDLE_TIMEOUT.ratio * cycleTime);
    if (!hasDrained && !isApplicationLimited && !isIdle) return;
    this.#adaptiveRate = undefined;
    this.#excessFailures = 0;
    this.#slowStartThreshold = Infinity;
    this.isOverloadConfirmed = false;
    for (let node; (node = this.#limitedSamples.first); node.item.node = undefined)
      this.#limitedSamples.remove(node);
  }

  #getPermitInterval(): number {
    if (!this.#outage) return 1 / this.#adaptiveRate!.rate;
    const ratioByAge = (this.#lastPermitAt - this.#outage.startedAt) / FAST_PROBING_DURATION;
    const ratioByDemand = getRoundTripPadding(this.pendingCount) / getRoundTripPadding(1);
    return this.#probeInterval * Math.min(1, Math.max(ratioByAge, ratioByDemand));
  }

  /** Records them as successes. Returns the milliseconds until the next sample expires. */
  #expireLongLivedSamples(now: number): number {
    const { ratio, min, max } = LONG_LIVED_THRESHOLD;
    const maxAge = Math.min(Math.max(ratio * this.baseline.attemptDuration, min), max);
    for (let oldest; (oldest = this.#limitedSamples.first?.item); this.#update(oldest, SUCCESS, now)) {
      if (oldest.sentAt + maxAge > now) return oldest.sentAt + maxAge - now;
    }
    return Infinity;
  }

  #update(sample: InFlightSample, { outcome, category }: SampleResult, now: number): void {
    if (sample.node) this.#limitedSamples.remove(sample.node);
    if (category === 'throttled') this.#lastThrottledAt = now;
    if (category === 'timeout') this.#lastTimeoutAt = now;
    const isThrottling = this.isThrottling(now);
    // A plain 500 doesn't indicate overload. Nor does any other fast failure of a service that signals it with 429s.
    const mayBeOverload = isThrottling
      ? category === 'throttled' || category === 'timeout'
      : category !== 'server-error';
    const rateOutcome = outcome === 'dropped' && !mayBeOverload ? 'ignored' : outcome;

    const adaptiveRate = this.#adaptiveRate;
    this.#outageDetector.record(sample, outcome);
    if (outcome === 'success') this.#recordSuccess(sample, now);
    if (outcome === 'dropped') this.#recordDrop(mayBeOverload && isFirstAttempt(sample), now);
    if (!adaptiveRate) return;
    adaptiveRate.isThrottled = isThrottling;
    adaptiveRate.record(sample, sample.window, rateOutcome, this.pendingCount + this.inFlightCount, now);
    this.isOverloadConfirmed ||= adaptiveRate.isOverloadConfirmed;
  }

  #recordSuccess(sample: InFlightSample, now: number): void {
    const baseline = this.baseline;
    this.lastSuccessAt = now;
    baseline.recordSuccess(now - sample.sentAt, this.state === 'healthy', now);
    // At a baseline success rate of 1/n, one success offsets the n − 1 drops that are expected beside it, plus n.
    const attemptsPerSuccess = 1 / baseline.successRate;
    this.#excessFailures = Math.max(0, this.#excessFailures - (attemptsPerSuccess - 1) - attemptsPerSuccess);
    if (!this.#outage || this.#outageDetector.hasConsecutiveFailures) return;
    // Timeouts suggest a backlog inside the service, which could not drain at the previous rate.
    const previousRate = this.#lastTimeoutAt >= this.#outage.startedAt ? 0 : baseline.healthyThroughput;
    this.#startLimiting(previousRate, getRoundTripPadding(this.pendingCount + this.inFlightCount));
  }

  #recordDrop(suggestsOverload: boolean, now: number): void {
    const isOutage = this.#outageDetector.isOutage(now);
    if (this.state === 'healthy') {
      if (suggestsOverload) this.#excessFailures++;
      const threshold = FAILURE_THRESHOLD / this.baseline.successRate + this.inFlightCount;
      if (!isOutage && this.#excessFailures < threshold) return;
      this.#lastPermitAt = now;
      this.#startLimiting(this.baseline.healthyThroughput, 0);
    }
    if (!isOutage) return;
    // Our own rate may have caused the outage, so the next slow start ends at half of it.
    if (this.#adaptiveRate?.confirmedRate)
      this.#slowStartThreshold = Math.max(this.#adaptiveRate.confirmedRate / 2, 1 / this.#probeInterval);
    this.#adaptiveRate = undefined;
    this.#outage ??= { startedAt: this.#lastPermitAt, lastSequenceNumber: this.#sentCount, isDown: false };
    if (now - this.lastSuccessAt >= MIN_DOWNTIME) this.#outage.isDown = true;
    if (this.retryAfter) this.cooldownEndsAt = Math.max(this.cooldownEndsAt, now + this.retryAfter);
  }

  #startLimiting(previousRate: number, padding: number): void {
    this.#adaptiveRate = new AdaptiveRate(this.baseline, {
      initial: Math.max(previousRate, 2 / (this.baseline.latency + padding)),
      min: MIN_RATE_RATIO / this.#probeInterval,
      slowStartThreshold: this.#slowStartThreshold,
    });
    this.#outage = undefined;
    this.cooldownEndsAt = -Infinity;
  }
}
