import { findResultHeaders, parseQuotas, type Quota } from '../../failure/rate-limit-headers.js';
import type { Outcome } from '../../loop/outcome.js';
import type { Limit, LimitPermit, LimitRequest } from './limit.js';
import { QuotaEstimate, type SendRecord } from './quota-estimate.js';

/** Bounds the memory that a server can occupy by varying the names of its quotas. */
const MAX_QUOTA_COUNT = 32;

/** The estimated remainder of the tightest quota of each unit that is known. */
export type RemainingQuota = { readonly [Unit in Quota['unit']]?: number };

/** `rateLimitHeaders`: the quotas that the server announces in its responses. It limits nothing until one arrives. */
export class AnnouncedLimit implements Limit {
  readonly #estimates = new Map<string, QuotaEstimate>();
  readonly #sendRecords = new WeakMap<LimitPermit, SendRecord>();
  #latest: SendRecord = { sentAt: -Infinity, count: 0, weight: 0 };
  /** A 429 shows that the estimates miss something: other clients, or weights that are too low. */
  #wasThrottled = false;

  getDelay({ weight, maxAnnouncedDelay }: LimitRequest, now: number): number {
    let delay = 0;
    for (const estimate of this.#estimates.values()) {
      const { sentAt } = this.#latest;
      delay = Math.max(delay, estimate.getDelay(weight, maxAnnouncedDelay, this.#wasThrottled, sentAt, now));
    }
    return delay;
  }

  acquire(permit: LimitPermit, now: number): void {
    const { count, weight } = this.#latest;
    this.#latest = { sentAt: now, count: count + 1, weight: weight + permit.weight };
    this.#sendRecords.set(permit, this.#latest);
    for (const estimate of this.#estimates.values()) estimate.add(permit.weight, now);
  }

  release(): boolean {
    return false;
  }

  record(permit: LimitPermit, outcome: Outcome, now: number): void {
    const request = this.#sendRecords.get(permit)!;
    const estimates = this.#estimates;
    const isSuccess = outcome.kind === 'success';
    this.#wasThrottled ||= !isSuccess && outcome.classification.category === 'throttled';
    for (const quota of parseQuotas(
      isSuccess ? findResultHeaders(outcome.value) : outcome.classification.headers,
    )) {
      const previous = estimates.get(quota.name);
      // Responses arrive out of order, and that of the latest request has the most recent count.
      const isNews = previous ? previous.request.count < request.count : estimates.size < MAX_QUOTA_COUNT;
      if (!isNews) continue;
      const estimate = previous ?? new QuotaEstimate();
      estimate.update(quota, request, this.#latest, now);
      estimates.set(quota.name, estimate);
    }
    if (!isSuccess) return;
    // The server no longer reports such a quota, as when it sends its headers only with a 429.
    for (const [name, estimate] of estimates)
      if (estimate.request !== request && estimate.resetsAt <= request.sentAt) estimates.delete(name);
  }

  isIdle(now: number): boolean {
    return this.#estimates.values().every(({ resetsAt }) => resetsAt <= now);
  }

  getRemaining(now: number): RemainingQuota | undefined {
    let remaining: RemainingQuota | undefined;
    for (const estimate of this.#estimates.values()) {
      const { unit } = estimate.quota;
      const count = estimate.getRemaining(now) ?? Infinity;
      if (count < (remaining?.[unit] ?? Infinity)) remaining = { ...remaining, [unit]: count };
    }
    return remaining;
  }
}
