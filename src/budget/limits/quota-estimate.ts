import type { Quota } from '../../failure/rate-limit-headers.js';
import { MovingAverage } from '../adaptive/moving-average.js';
import { TokenBucket } from './token-bucket.js';

// Durations are in milliseconds.
/** A server is assumed to count a request within this time of its start. */
const MAX_TRANSIT_TIME = 200;
/** A reset time is rounded up and the `Date` header down, so their difference may be too long by this much. */
const RESET_TIME_ERROR = 1_000;
/** The reset of a sliding window frees only its oldest request, so a window is resumed this much later. */
const RESET_MARGIN = { periodShare: 0.03, max: 1_000 };
/** After a 429, a token bucket is not used up: the reserve is this share, or what refills in this time if that is less. */
const RESERVE = { share: 0.25, duration: 15_000 };
/** The number of responses over which the consumption of a window is compared with our own. */
const USAGE_SAMPLE_COUNT = 20;

/** The running totals of a key's attempts, up to and including one of them. */
export interface SendRecord {
  readonly sentAt: number;
  readonly count: number;
  readonly weight: number;
}

/**
 * What is left of one quota: what a response reported, less what was sent after its request, plus the refill since. A
 * window may be fixed or sliding, so its reset only starts a refill at the mean rate, until a response shows more.
 */
export class QuotaEstimate {
  /** The latest report, and the attempt whose response had it. */
  quota!: Quota;
  request!: SendRecord;
  resetsAt = -Infinity;
  #bucket = new TokenBucket(1, 0);
  #isTokenBucket = false;
  /** The longest reset delay so far, which approaches the length of the window. */
  #period = 1;
  /** By how much the window fell from one response to the next, and how much of that was our own cost. */
  readonly #totalUsage = new MovingAverage(USAGE_SAMPLE_COUNT, 1, 1);
  readonly #ownUsage = new MovingAverage(USAGE_SAMPLE_COUNT, 1, 1);

  /** Other clients are assumed to use the window in proportion to our own attempts. */
  get #usageRatio(): number {
    return Math.max(1, this.#totalUsage.value / this.#ownUsage.value || 1);
  }

  get #resetMargin(): number {
    return this.#isTokenBucket ? 0 : Math.min(RESET_MARGIN.periodShare * this.#period, RESET_MARGIN.max);
  }

  /** @param request The attempt whose response reported `quota`. `latest` is the last one that was sent. */
  update(quota: Quota, request: SendRecord, latest: SendRecord, now: number): void {
    const { limit, remaining, resetDelay } = quota;
    const countedAt = Math.min(now, request.sentAt + MAX_TRANSIT_TIME);
    const resetsAt = (quota.hasResetTime ? now : countedAt) + resetDelay;
    const capacity = Math.max(limit ?? this.#bucket.capacity, remaining, 1);
    this.#period = Math.max(this.#period, resetDelay);
    this.#isTokenBucket = quota.isTokenBucket && remaining < (limit ?? 0) && resetDelay > 0;
    const isSameWindow =
      !this.#isTokenBucket && request.sentAt < this.resetsAt && remaining < this.quota.remaining;
    if (isSameWindow) {
      this.#totalUsage.add(this.quota.remaining - remaining);
      this.#ownUsage.add(this.#getCostBetween(this.request, request));
    }
    this.quota = quota;
    this.request = request;
    this.resetsAt = resetsAt + this.#resetMargin;
    const tokenCount = remaining - this.#usageRatio * this.#getCostBetween(request, latest);
    this.#bucket = this.#isTokenBucket
      ? new TokenBucket(capacity, (capacity - remaining) / (resetsAt - countedAt), tokenCount, countedAt)
      : new TokenBucket(capacity, capacity / this.#period, tokenCount, this.resetsAt);
  }

  /** `undefined` once a window has been reset. */
  getRemaining(now: number): number | undefined {
    const isKnown = this.#isTokenBucket || now < this.resetsAt;
    return isKnown ? Math.max(0, Math.floor(this.#bucket.getTokenCount(now))) : undefined;
  }

  /** 0 if the delay would exceed `maxDelay`. With `keepsReserve`, a token bucket is not used up. */
  getDelay(weight: number, maxDelay: number, keepsReserve: boolean, lastSentAt: number, now: number): number {
    const { capacity, refillRate } = this.#bucket;
    const reserve = Math.floor(Math.min(RESERVE.share * capacity, RESERVE.duration * refillRate));
    const cost = this.#getCost(1, weight) + (keepsReserve && this.#isTokenBucket ? reserve : 0);
    // The first attempt after the reset always goes, and its response corrects the estimate.
    const timeToReset = lastSentAt < this.resetsAt ? Math.max(0, this.resetsAt - now) : Infinity;
    const delay = Math.min(this.#bucket.getDelay(Math.min(cost, capacity), now), timeToReset);
    const tolerance = this.#resetMargin + (this.quota.hasResetTime ? RESET_TIME_ERROR : 0);
    return maxDelay > 0 && delay <= maxDelay + tolerance ? delay : 0;
  }

  add(weight: number, now: number): void {
    this.#bucket.add(this.#usageRatio * this.#getCost(1, weight), now);
  }

  #getCostBetween(earlier: SendRecord, later: SendRecord): number {
    return this.#getCost(later.count - earlier.count, later.weight - earlier.weight);
  }

  /** A weight estimates a request's tokens as a whole, and says nothing of how many its output will have. */
  #getCost(count: number, weight: number): number {
    const { unit, name } = this.quota;
    return unit === 'tokens' && name !== 'output-tokens' ? weight : count;
  }
}
