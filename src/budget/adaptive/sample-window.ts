import type { Baseline } from './baseline.js';
import { isFirstAttempt, type Sample, type SampleOutcome } from './sample.js';

/** The successes expected in a full window. A low baseline success rate enlarges the window, up to `MAX_SIZE`. */
export const TARGET_SIZE = 19;
const MAX_SIZE = 64;
/** After this many milliseconds, a window closes with `MIN_SIZE` samples, or twice as many if any was dropped. */
const MAX_DURATION = 2_000;
export const MIN_SIZE = 4;
/** A window closes early once it has this many drops more than the baseline predicts for a full one. */
const EARLY_CLOSE_DROP_COUNT = 5;
/** Up to this many drops above the baseline are attributed to chance. */
const TOLERATED_DROP_COUNT = 2;
/** A window is evaluated once this share of its samples has completed, so that tail latency doesn't delay it. */
const QUORUM = 0.8;

/** Consecutive samples that are evaluated together. Rates are in attempts per millisecond. */
export class SampleWindow {
  /** The adaptive rate limit when the window opened. */
  readonly rateLimit: number;
  readonly #baseline: Baseline;
  readonly #openedAt: number;
  #closedAt = Infinity;
  #sentCount = 0;
  #completedCount = 0;
  #successCount = 0;
  #totalLatency = 0;
  #minLatency = Infinity;
  #firstAttemptCount = 0;
  #droppedFirstAttemptCount = 0;
  #hasDrops = false;

  constructor(baseline: Baseline, rateLimit: number, now: number) {
    this.#baseline = baseline;
    this.rateLimit = rateLimit;
    this.#openedAt = now;
  }

  get isClosed(): boolean {
    return this.#closedAt < Infinity;
  }

  get isComplete(): boolean {
    return this.isClosed && this.#completedCount >= QUORUM * this.#sentCount;
  }

  /** The sample size of `successRate`. */
  get size(): number {
    return this.#firstAttemptCount;
  }

  get sendRate(): number {
    return this.#sentCount / (this.#closedAt - this.#openedAt);
  }

  /** Of first attempts. Those in flight count as successes. */
  get successRate(): number {
    return 1 - this.#droppedFirstAttemptCount / (this.size || 1);
  }

  /** The greater of `successRate` and the share of all samples that succeeded, as a server's limit may favour retries. */
  get successShare(): number {
    return Math.max(this.#successCount / this.#sentCount, this.successRate);
  }

  get goodput(): number {
    return this.sendRate * this.successShare;
  }

  /** Drops exceed the baseline by more than two standard deviations. */
  get hasExcessDrops(): boolean {
    const { successRate } = this.#baseline;
    const expected = this.size * (1 - successRate);
    const tolerance = Math.max(TOLERATED_DROP_COUNT, 2 * Math.sqrt(expected * successRate));
    return this.#droppedFirstAttemptCount - expected > tolerance;
  }

  /** Of successes, in milliseconds. `NaN` if there is none. */
  get meanLatency(): number {
    return this.#totalLatency / this.#successCount;
  }

  /** By the minimum, as in CoDel: a backlog in the service delays every sample, and our own event-loop lag only some. */
  get isSlow(): boolean {
    return this.#successCount > 0 && this.#minLatency > this.#baseline.slowLatencyThreshold;
  }

  add(sample: Sample): void {
    this.#sentCount++;
    if (isFirstAttempt(sample)) this.#firstAttemptCount++;
  }

  record(sample: Sample, outcome: SampleOutcome, now: number): void {
    this.#completedCount++;
    if (outcome === 'success') {
      this.#successCount++;
      this.#minLatency = Math.min(this.#minLatency, now - sample.sentAt);
      this.#totalLatency += now - sample.sentAt;
    }
    if (outcome === 'dropped') this.#hasDrops = true;
    if (!isFirstAttempt(sample)) return;
    if (outcome === 'dropped') this.#droppedFirstAttemptCount++;
    if (outcome === 'ignored') this.#firstAttemptCount--;
  }

  closeIfFull(now: number, mayCloseEarly: boolean): void {
    const age = now - this.#openedAt;
    if (this.#isFull(age) || (mayCloseEarly && age > 0 && this.#exceedsEarlyCloseThreshold()))
      this.#closedAt = now;
  }

  #isFull(age: number): boolean {
    if (age >= MAX_DURATION) return this.#sentCount >= MIN_SIZE * (this.#hasDrops ? 2 : 1);
    const { latency, successRate } = this.#baseline;
    // At a high rate, a window shorter than half a round trip would measure a single burst.
    return this.size >= Math.min(TARGET_SIZE / successRate, MAX_SIZE) && age >= latency / 2;
  }

  #exceedsEarlyCloseThreshold(): boolean {
    const expectedDropCount = TARGET_SIZE * (1 - this.#baseline.successRate);
    return (
      this.#droppedFirstAttemptCount >= EARLY_CLOSE_DROP_COUNT + expectedDropCount && this.hasExcessDrops
    );
  }
}
