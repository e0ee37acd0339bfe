import { AdaptiveLimiter, type InFlightSample } from '../../src/budget/adaptive/adaptive-limiter.js';
import { type SampleLabel, toResult } from './sample-labels.js';
import { times } from './scenario.js';

/** The letters of a script: how a call ends, after how many milliseconds, and which attempt of its run it is. */
const LETTERS: Record<string, [SampleLabel, number?, number?]> = {
  '.': ['success'],
  x: ['dropped'],
  t: ['throttled'],
  h: ['timeout'],
  e: ['server-error'],
  '-': ['ignored'],
  o: ['success', 20],
  s: ['success', 22],
  r: ['success', 0, 2],
  X: ['dropped', 0, 2],
};

/** Feeds a limiter and keeps its time. Rates are in calls a second. */
export class Driver {
  readonly limiter: AdaptiveLimiter;
  now = 100_000;
  #sentAt = 0;
  /** The call that closed the last sample, and is the first of the next. */
  #opener: InFlightSample | undefined;

  constructor(probesPerSecond = 2) {
    this.limiter = new AdaptiveLimiter(probesPerSecond);
  }

  /** The rate limit, going by the wait for the permit after the latest call. */
  get rate() {
    return 1_000 / this.limiter.getDelay(this.#sentAt);
  }

  /** Sends a call right now, whether or not its permit has come. */
  push(attempt = 1) {
    this.#sentAt = this.now;
    return this.limiter.acquire(attempt, true, this.now);
  }

  /** Sends a call when its permit comes. */
  send(attempt = 1) {
    this.now += this.limiter.getDelay(this.now);
    return this.push(attempt);
  }

  end(call: InFlightSample, letter: string) {
    const [label, duration = 0] = LETTERS[letter]!;
    this.now += duration;
    this.limiter.record(call, toResult(label), this.now);
  }

  /** Makes a call for each letter, one after another. */
  runScript(script: string) {
    for (const letter of script) this.end(this.send(LETTERS[letter]![2]), letter);
    return this;
  }

  /** `count` calls succeed, `gap` milliseconds apart whatever the rate limit. */
  sendAtInterval(count: number, gap: number) {
    for (let call = 0; call < count; call++) {
      this.now += gap;
      this.end(this.push(), '.');
    }
  }

  /** `count` calls start together, and end together. */
  sendBurst(count: number, letter: string, duration = 0) {
    const calls = times(count, () => this.push());
    this.now += duration;
    for (const call of calls) this.end(call, letter);
    return this;
  }

  /** Runs plain 500s until they are taken for an outage. Returns how many it took. */
  failUntilOutage() {
    let count = 0;
    for (; count < 200 && !this.limiter.isProbing; count++) this.runScript('e');
    return count;
  }

  /** An outage, and the successful probe that ends it. */
  recover() {
    this.failUntilOutage();
    return this.runScript('.');
  }

  /** Repeats a script until a sample window is evaluated. Returns the number of calls, and the factor by which the rate limit changed. */
  sample(script: string) {
    const letterAt = (index: number) => script[index % script.length]!;
    this.#opener ??= this.send();
    const { rate } = this;
    const { isProbing } = this.limiter;
    let calls = 0;
    do {
      this.end(this.#opener, letterAt(calls++));
      this.#opener = this.send(LETTERS[letterAt(calls)]![2]);
    } while (calls < 100 && Math.abs(this.rate / rate - 1) < 1e-6 && this.limiter.isProbing === isProbing);
    // The limiter records an evaluation when a call next ends.
    this.end(this.limiter.acquire(1, false, this.now), '-');
    return { calls, factor: this.rate / rate };
  }

  /** Completes the call that the last sample left in flight. */
  finish() {
    this.end(this.#opener!, '.');
    this.#opener = undefined;
    return this;
  }

  /** The state, once a rate limit that is no longer needed has been removed. */
  removeUnusedLimit() {
    this.limiter.removeUnusedLimit(this.now);
    return this.limiter.state;
  }
}

/**
 * A limiter whose slow start is over, at this rate limit. Outages halve the rate limit down to the rate of probes, so it is exact
 * unless `probes` is lower.
 */
export function createSteadyDriver(rate: number, { latency = 0, probes = rate } = {}) {
  const driver = new Driver(probes).sendBurst(Math.max(20, 4 * rate - 10), '.', latency).recover();
  for (let round = 0; round < 5 && driver.rate > rate * 1.001; round++) driver.runScript('.').recover();
  return driver;
}

export const expectNear = (value: number) => expect.closeTo(value, 3);

/** Checks that a figure lies strictly between two bounds, which allow for tuning. */
export function expectBetween(value: number, min: number, max: number) {
  expect(value).toBeGreaterThan(min);
  expect(value).toBeLessThan(max);
}

/** A script for a full sample with `count` failures, spread evenly. */
export const createFailureScript = (count: number) =>
  times(19, (index) => ((index * count) % 19 < count ? 'x' : '.')).join('');
