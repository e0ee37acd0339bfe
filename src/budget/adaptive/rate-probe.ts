import type { Baseline } from './baseline.js';
import type { SampleWindow } from './sample-window.js';

/** The rounds after which a probe ends: with no improvement, with none after 429s, and while each round improves. */
const ROUND_COUNTS = { min: 2, throttled: 3, max: 5 };
/** The success share assumed for a window with no success, so that an improvement can be expressed as a ratio. */
const MIN_SUCCESS_SHARE = 0.1;

export interface ProbeResult {
  /** A lower rate improved the results, so our load caused the failures. */
  readonly isOverloaded: boolean;
  /** The rate limit to continue with, in attempts per millisecond. */
  readonly rate: number;
}

/**
 * Distinguishes overload from failures that are independent of load. After a degraded window, each round sends one
 * window below the measured goodput. Degradation that persists at those rates becomes the baseline.
 */
export class RateProbe {
  readonly #baseline: Baseline;
  readonly #initialRate: number;
  readonly #degradedWindows: SampleWindow[];

  constructor(baseline: Baseline, degradedWindow: SampleWindow) {
    this.#baseline = baseline;
    this.#initialRate = degradedWindow.rateLimit;
    this.#degradedWindows = [degradedWindow];
  }

  /** Returns `undefined` if another round is needed. `isThrottling` is true if the service has recently sent a 429. */
  evaluate(window: SampleWindow, isThrottling: boolean): ProbeResult | undefined {
    const previous = this.#degradedWindows.at(-1)!;
    const hasImproved = previous.hasExcessDrops ? this.#hasFewerDrops(window, previous) : !window.isSlow;
    const isDegraded = window.hasExcessDrops || window.isSlow;
    const maxRounds = ROUND_COUNTS[hasImproved ? 'max' : isThrottling ? 'throttled' : 'min'];
    if (isDegraded && this.#degradedWindows.length < maxRounds) {
      this.#degradedWindows.push(window);
      return undefined;
    }
    if (!hasImproved && !previous.hasExcessDrops) {
      this.#baseline.resetLatency(window.meanLatency);
      return { isOverloaded: false, rate: this.#initialRate };
    }
    if (!hasImproved && window.hasExcessDrops) return this.#adoptAsBaseline(window, previous);

    this.#baseline.recordSuccessRate(window.successRate, window.size);
    const capacity = this.#estimateCapacity(previous);
    // Without a 429, a good window with no significant improvement may be chance.
    const isOverloaded = hasImproved || isThrottling;
    return { isOverloaded, rate: isOverloaded ? capacity : (this.#initialRate + capacity) / 2 };
  }

  /** Whether the success share rose at least half-way to the value that a fixed capacity predicts. */
  #hasFewerDrops(window: SampleWindow, previous: SampleWindow): boolean {
    const { successShare, sendRate } = previous;
    const shareAtCapacity = (Math.max(successShare, MIN_SUCCESS_SHARE) * sendRate) / window.sendRate;
    const expected = Math.min(shareAtCapacity, this.#baseline.successRate);
    return window.successShare >= Math.max(successShare, (successShare + expected) / 2);
  }

  #adoptAsBaseline(...windows: SampleWindow[]): ProbeResult {
    this.#baseline.resetSuccessRate();
    for (const { successRate, size } of windows) this.#baseline.recordSuccessRate(successRate, size);
    const capacities = this.#degradedWindows.map((window) => this.#estimateCapacity(window));
    return { isOverloaded: false, rate: Math.max(...capacities) };
  }

  /** The rate at which the service accepted the window's attempts, corrected for its baseline success rate. */
  #estimateCapacity({ goodput }: SampleWindow): number {
    return Math.min(this.#initialRate, goodput / this.#baseline.successRate);
  }
}
