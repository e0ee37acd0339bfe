import type { Baseline } from './baseline.js';
import { MovingAverage } from './moving-average.js';
import type { Sample, SampleOutcome } from './sample.js';

/** The threshold for a service that normally never fails. */
const MIN_CONSECUTIVE_FAILURES = 8;
/** The threshold grows by this multiple of the mean score between two successes. */
const THRESHOLD_MULTIPLIER = 8;
/** With no baseline latency yet, at most this many samples in flight are assumed to be slow successes. */
const MAX_PENDING_ALLOWANCE = 100;

/**
 * The trip condition of the circuit breaker: more consecutive failures than chance explains. "Consecutive" is by
 * `sequenceNumber`, not by completion, as failures often return sooner than successes.
 */
export class OutageDetector {
  readonly #baseline: Baseline;
  readonly #meanFailureScore = new MovingAverage(30, 0, 10);
  #lastSuccessNumber = 0;
  // These describe the samples that were sent after the last success and have completed.
  #firstNumber = Infinity;
  #lastNumber = 0;
  #firstSentAt = Infinity;
  #completedCount = 0;
  #failureScore = 0;

  constructor(baseline: Baseline) {
    this.#baseline = baseline;
  }

  get hasConsecutiveFailures(): boolean {
    return this.#completedCount > 0;
  }

  record({ sequenceNumber, sentAt, attempt }: Sample, outcome: SampleOutcome): void {
    if (outcome === 'success') return this.#recordSuccess(sequenceNumber);
    if (sequenceNumber < this.#lastSuccessNumber) return;
    this.#firstNumber = Math.min(this.#firstNumber, sequenceNumber);
    this.#lastNumber = Math.max(this.#lastNumber, sequenceNumber);
    this.#firstSentAt = Math.min(this.#firstSentAt, sentAt);
    this.#completedCount++;
    // Retries score less: those of requests that always fail arrive together, and would resemble an outage.
    if (outcome === 'dropped') this.#failureScore += 1 / attempt ** 2;
  }

  isOutage(now: number): boolean {
    return this.#failureScore - this.#countPendingSamples(now) >= this.#getThreshold();
  }

  /** The samples between the failures that are in flight and may still succeed. */
  #countPendingSamples(now: number): number {
    const inFlightCount = Math.max(0, this.#lastNumber - this.#firstNumber + 1 - this.#completedCount);
    if (!this.#baseline.hasLatency) return Math.min(inFlightCount, MAX_PENDING_ALLOWANCE);
    return now - this.#firstSentAt > this.#baseline.slowLatencyThreshold ? 0 : inFlightCount;
  }

  #recordSuccess(sequenceNumber: number): void {
    const isOutdated =
      sequenceNumber < (this.hasConsecutiveFailures ? this.#firstNumber : this.#lastSuccessNumber);
    if (isOutdated) return this.#meanFailureScore.add(0);
    // Capped, so that an outage doesn't raise the threshold for the next one.
    this.#meanFailureScore.add(Math.min(this.#failureScore, this.#getThreshold()));
    this.#lastSuccessNumber = sequenceNumber;
    this.#firstNumber = this.#firstSentAt = Infinity;
    this.#lastNumber = this.#completedCount = this.#failureScore = 0;
  }

  #getThreshold(): number {
    return MIN_CONSECUTIVE_FAILURES + THRESHOLD_MULTIPLIER * this.#meanFailureScore.value;
  }
}
