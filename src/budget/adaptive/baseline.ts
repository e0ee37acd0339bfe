import { MovingAverage } from './moving-average.js';

/** In milliseconds. Below this, timer resolution and event-loop delay dominate a measurement. */
const MIN_LATENCY = 10;
const MIN_SUCCESS_RATE = 0.05;
/** Until this many successes are recorded, each one updates `latency`, even under load. */
const WARM_UP_SUCCESS_COUNT = 20;
/** A latency is capped at this multiple of the mean, so that one long-lived connection doesn't distort it. */
const MAX_LATENCY_RATIO = 10;
/** The time constant of the exponential decay of `healthyThroughput`, in milliseconds. */
const THROUGHPUT_TIME_CONSTANT = 2_000;

/** The latency, success rate and throughput of the service when it isn't overloaded. Times are in milliseconds. */
export class Baseline {
  readonly #successRate = new MovingAverage(100, 1);
  readonly #latency = new MovingAverage(50, 0);
  // Geometric means, which are robust to one long-lived connection.
  readonly #logSuccessDuration = new MovingAverage(8, 0);
  readonly #logFailureDuration = new MovingAverage(8, 0);
  #healthyThroughput = 0;
  #lastHealthySuccessAt = 0;

  get successRate(): number {
    return Math.max(this.#successRate.value, MIN_SUCCESS_RATE);
  }

  get latency(): number {
    return Math.max(this.#latency.value, MIN_LATENCY);
  }

  get hasLatency(): boolean {
    return this.#latency.count > 0;
  }

  /** A latency above this suggests that the service is queueing requests. */
  get slowLatencyThreshold(): number {
    return 2 * this.latency;
  }

  /** Successes per millisecond, as last measured in the state `healthy`. */
  get healthyThroughput(): number {
    return this.#healthyThroughput;
  }

  /** The duration of recent dropped attempts, at any load. */
  get failureDuration(): number {
    return Math.exp(this.#logFailureDuration.value);
  }

  /** The duration of recent successful or dropped attempts, whichever is longer, at any load. */
  get attemptDuration(): number {
    return Math.max(this.failureDuration, Math.exp(this.#logSuccessDuration.value));
  }

  recordDuration(isSuccess: boolean, duration: number): void {
    (isSuccess ? this.#logSuccessDuration : this.#logFailureDuration).add(Math.log(Math.max(1, duration)));
  }

  recordSuccess(latency: number, isHealthy: boolean, now: number): void {
    const cappedLatency = this.hasLatency ? Math.min(latency, MAX_LATENCY_RATIO * this.latency) : latency;
    if (isHealthy || this.#latency.count < WARM_UP_SUCCESS_COUNT) this.#latency.add(cappedLatency);
    if (!isHealthy) return;
    const decay = Math.exp((this.#lastHealthySuccessAt - now) / THROUGHPUT_TIME_CONSTANT);
    this.#healthyThroughput = this.#healthyThroughput * decay + 1 / THROUGHPUT_TIME_CONSTANT;
    this.#lastHealthySuccessAt = now;
  }

  recordSuccessRate(successRate: number, sampleCount: number): void {
    this.#successRate.add(successRate, sampleCount);
  }

  /** The next `recordSuccessRate` replaces the estimate. */
  resetSuccessRate(): void {
    this.#successRate.count = 0;
  }

  resetLatency(latency: number): void {
    this.#latency.value = latency;
    this.#latency.count = WARM_UP_SUCCESS_COUNT;
  }
}
