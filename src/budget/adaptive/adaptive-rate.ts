import type { Baseline } from './baseline.js';
import { RateProbe } from './rate-probe.js';
import type { Sample, SampleOutcome } from './sample.js';
import { MIN_SIZE, SampleWindow, TARGET_SIZE } from './sample-window.js';

/** In slow start, each success adds this many attempts per round trip, but at most 50% of the rate. */
const SLOW_START_GAIN = 1.7;
/** A multiplicative decrease sets the rate to this share of the measured goodput. */
const PROBE_RATE_RATIO = 0.95;
/** One decrease leaves at least this share of the rate. */
const MIN_DECREASE_RATIO = 0.25;
/** The first relative increase after slow start. */
const INITIAL_STEP = 0.02;
/** The in-flight limit is this multiple of rate × latency, to allow for variance in latency. */
const IN_FLIGHT_HEADROOM = 1.5;
/** After this many consecutive windows below half of the rate limit, the key is application-limited. */
const APPLICATION_LIMITED_WINDOW_COUNT = 2;
/** The lower bound of `getRoundTripPadding` in slow start, in milliseconds. */
const MIN_ROUND_TRIP_PADDING = 40;

/**
 * The milliseconds to add to the round-trip time when `runCount` runs are pending. A short queue gains little from a
 * fast increase, and its process may be one of many that share the service.
 */
export function getRoundTripPadding(runCount: number): number {
  return Math.min(30_000 / runCount, 400);
}

/** In attempts per millisecond. */
export interface RateBounds {
  readonly initial: number;
  readonly min: number;
  /** Slow start ends at this rate, unless a probe has ended it earlier. */
  readonly slowStartThreshold: number;
}

/**
 * The adaptive rate limit, as in TCP congestion control: slow start until a sample window degrades, a multiplicative
 * decrease that a `RateProbe` evaluates, and then increases by steps that double.
 */
export class AdaptiveRate {
  /** In attempts per millisecond. */
  rate: number;
  /** The rate at the latest success in an open window, not counting those during a decrease. */
  confirmedRate = 0;
  /** A probe has found overload in a window of at least `TARGET_SIZE`. */
  isOverloadConfirmed = false;
  /** No sample that this limit admitted has been dropped. */
  isLossFree = true;
  /** The service has recently sent a 429. */
  isThrottled = false;
  readonly #baseline: Baseline;
  readonly #minRate: number;
  /** Defined during slow start. */
  #slowStartThreshold: number | undefined;
  #step = 0;
  readonly #inFlight = new Set<Sample>();
  /** The windows that await evaluation, oldest first. */
  #windows: SampleWindow[] = [];
  /** The only window has excess drops. No other opens until it is complete. */
  #isAwaitingDegradedWindow = false;
  #probe: RateProbe | undefined;
  #underusedWindowCount = 0;

  constructor(baseline: Baseline, { initial, min, slowStartThreshold }: RateBounds) {
    this.#baseline = baseline;
    this.#minRate = min;
    this.#slowStartThreshold = slowStartThreshold;
    this.rate = Math.min(initial, slowStartThreshold);
  }

  get isProbing(): boolean {
    return this.#probe !== undefined;
  }

  /** The rate has been decreased, and the effect is not yet known. */
  get isDecreased(): boolean {
    return this.#isAwaitingDegradedWindow || this.isProbing;
  }

  /** Demand, not this limit, bounds the send rate. */
  get isApplicationLimited(): boolean {
    return this.#underusedWindowCount >= APPLICATION_LIMITED_WINDOW_COUNT;
  }

  /** The milliseconds to send a full window and receive its responses. */
  get windowDuration(): number {
    return TARGET_SIZE / this.rate + this.#baseline.latency;
  }

  /** A service that queues requests can't drain its backlog under a fixed rate, so concurrency is bounded too. */
  get isAtInFlightLimit(): boolean {
    const { latency, successRate, failureDuration } = this.#baseline;
    // If slow failures are part of the baseline, they account for most of the samples in flight.
    const timeInFlight = Math.max(latency, (1 - successRate) * failureDuration);
    return this.#inFlight.size >= IN_FLIGHT_HEADROOM * this.rate * timeInFlight + 1;
  }

  /** Returns the window that the sample was added to, if any. */
  add(sample: Sample): SampleWindow | undefined {
    this.#inFlight.add(sample);
    const latest = this.#windows.at(-1);
    if (latest && !latest.isClosed) {
      // A probe's window never closes early, as stopping at a drop would bias its success rate.
      latest.closeIfFull(sample.sentAt, !this.isProbing);
      this.#evaluateWindows(latest);
    }
    if (this.#isAwaitingDegradedWindow) return undefined;
    let window = this.#windows.at(-1);
    if (!window || window.isClosed)
      this.#windows.push((window = new SampleWindow(this.#baseline, this.rate, sample.sentAt)));
    window.add(sample);
    return window;
  }

  /** `runCount` is the number of runs that are queued or in flight. */
  record(
    sample: Sample,
    window: SampleWindow | undefined,
    outcome: SampleOutcome,
    runCount: number,
    now: number,
  ): void {
    if (this.#inFlight.delete(sample) && outcome === 'dropped') this.isLossFree = false;
    const isCurrent = window !== undefined && this.#windows.includes(window);
    if (outcome === 'success' && !this.isDecreased) {
      this.#increaseInSlowStart(runCount);
      if (isCurrent) this.confirmedRate = this.rate;
    }
    if (!isCurrent) return;
    window.record(sample, outcome, now);
    this.#evaluateWindows(window);
  }

  /** Roughly doubles the rate per round trip. Slow failures reveal an overshoot late, so they lengthen the round trip. */
  #increaseInSlowStart(runCount: number): void {
    if (this.#slowStartThreshold === undefined) return;
    const { latency, failureDuration, successRate } = this.#baseline;
    const padding = Math.max(MIN_ROUND_TRIP_PADDING, getRoundTripPadding(runCount));
    const roundTrip = Math.max(latency, failureDuration) + padding;
    const gain = Math.min(SLOW_START_GAIN / (roundTrip * successRate), this.rate / 2);
    this.rate = Math.min(this.rate + gain, this.#slowStartThreshold);
    if (this.rate === this.#slowStartThreshold) this.#slowStartThreshold = undefined;
  }

  #evaluateWindows(updatedWindow: SampleWindow): void {
    // Drops may return long before successes, so the decrease doesn't wait for the window to complete.
    if (updatedWindow.isClosed && updatedWindow.hasExcessDrops) {
      this.#decreaseAfter(updatedWindow);
      this.#isAwaitingDegradedWindow = true;
      this.#windows = [updatedWindow];
    }
    while (this.#windows[0]?.isComplete) this.#evaluateWindow(this.#windows.shift()!);
  }

  #evaluateWindow(window: SampleWindow): void {
    if (!this.isDecreased && !window.isSlow) return this.#increaseAfter(window);
    const result = this.#probe?.evaluate(window, this.isThrottled);
    if (result) {
      this.#probe = undefined;
      this.rate = Math.max(this.rate, result.rate);
      if (result.isOverloaded) this.#endSlowStart(window);
    } else {
      this.#probe ??= new RateProbe(this.#baseline, window);
      this.#decreaseAfter(window);
    }
    this.#discardWindows();
  }

  #increaseAfter(window: SampleWindow): void {
    this.#underusedWindowCount = window.sendRate < this.rate / 2 ? this.#underusedWindowCount + 1 : 0;
    if (window.meanLatency < this.#baseline.latency / 2) this.#baseline.resetLatency(window.meanLatency);
    // An unused limit must not grow, or a later decrease would not reach the real capacity.
    if (this.#slowStartThreshold !== undefined || this.#underusedWindowCount) return;
    // Small windows are infrequent, so their first step is larger. They are also noisy, so it is capped at 50%.
    const sizeRatio = Math.max(1, TARGET_SIZE / Math.max(window.size, MIN_SIZE));
    this.#step = Math.min(Math.max(2 * this.#step, INITIAL_STEP * sizeRatio ** 2), sizeRatio > 1 ? 0.5 : 1);
    this.rate *= 1 + this.#step;
    this.#discardWindows();
  }

  #decreaseAfter({ goodput, rateLimit }: SampleWindow): void {
    const decreasedRate = Math.max(PROBE_RATE_RATIO * goodput, MIN_DECREASE_RATIO * rateLimit, this.#minRate);
    this.rate = Math.min(this.rate, decreasedRate);
    this.#underusedWindowCount = 0;
  }

  /** The rate is near the service's capacity, so increases restart from `INITIAL_STEP`. */
  #endSlowStart(probeWindow: SampleWindow): void {
    this.#slowStartThreshold = undefined;
    this.#step = INITIAL_STEP;
    if (probeWindow.size >= TARGET_SIZE) this.isOverloadConfirmed = true;
  }

  /** Samples that were sent at the previous rate don't measure the new one. */
  #discardWindows(): void {
    this.#windows = [];
    this.#isAwaitingDegradedWindow = false;
  }
}
