import { checkOptions, type Rules } from '../validation/check.js';
import {
  BOOLEAN,
  FUNCTION,
  POSITIVE_LIMIT,
  NON_NEGATIVE_LIMIT,
  NON_NEGATIVE_NUMBER,
  TIME_LIMIT,
} from '../validation/rules.js';
import type { BudgetState } from './adaptive/adaptive-limiter.js';
import { AnnouncedLimit } from './limits/announced-limit.js';
import { ConfiguredRate } from './limits/configured-rate.js';
import type { Limit } from './limits/limit.js';
import {
  createRateListRule,
  type MaxRate,
  type MaxWeight,
  parseRateOption,
  type Rate,
} from './limits/rate-options.js';
import { Semaphore, type SlotHolder } from './limits/semaphore.js';

/** A change of state. `key` is the `budgetKey`, if the runs have one. */
export interface BudgetChange {
  readonly key: string | undefined;
  readonly state: BudgetState;
}

/** The options of a budget. The adaptive limit needs none, but configure the limits that you know. */
export interface RetryBudgetOptions {
  /** The maximum number of attempts in flight, for each key. Default: no limit. */
  maxConcurrent?: number | undefined;
  /** At most `calls` attempts start in any span of `per` milliseconds, for each key. All of a list apply. Default: no limit. */
  maxRate?: MaxRate | readonly MaxRate[] | undefined;
  /** The same for the sum of the run option `weight`, such as tokens per minute. Default: no limit. */
  maxWeight?: MaxWeight | readonly MaxWeight[] | undefined;
  /** Follows the rate limits that the server announces in its headers. Each key must be one quota. Default: false. */
  rateLimitHeaders?: boolean | undefined;
  /**
   * A run is rejected once its queue time totals this many milliseconds. 0 makes the budget a circuit breaker.
   * Default: only a retry is rejected, after at least 60 s in a confirmed outage or overload.
   */
  maxWait?: number | undefined;
  /** A run is rejected if this many are already in its key's queue. Default: no limit. */
  maxWaiting?: number | undefined;
  /** The maximum number of probes per second while the service is down. 0 means one in ten seconds. Default: 2. */
  minPerSecond?: number | undefined;
  /** Called when the state of a key changes. An error that it throws is logged, and has no other effect. Default: none. */
  onChange?: ((change: BudgetChange) => unknown) | undefined;
}

export const BUDGET_RULES: Rules<RetryBudgetOptions> = {
  maxConcurrent: POSITIVE_LIMIT,
  maxRate: /* @__PURE__ */ createRateListRule('{ calls: 600, per: 60_000 }'),
  maxWeight: /* @__PURE__ */ createRateListRule('{ weight: 150_000, per: 60_000 }'),
  rateLimitHeaders: BOOLEAN,
  maxWait: TIME_LIMIT,
  maxWaiting: NON_NEGATIVE_LIMIT,
  minPerSecond: NON_NEGATIVE_NUMBER,
  onChange: FUNCTION,
};

/** With no probes at all, the end of an outage could not be detected. */
const MIN_PROBES_PER_SECOND = 0.1;

/** The validated options, which all keys of a budget share. */
export interface BudgetSettings {
  readonly probesPerSecond: number;
  readonly maxWait: number | undefined;
  readonly maxWaiting: number;
  readonly maxConcurrent: number;
  readonly rates: readonly Rate[];
  readonly rateLimitHeaders: boolean;
}

export function parseBudgetOptions(options: RetryBudgetOptions): BudgetSettings {
  checkOptions(options, BUDGET_RULES);
  const { maxConcurrent = Infinity, maxWait, maxWaiting = Infinity, minPerSecond = 2 } = options;
  return {
    probesPerSecond: minPerSecond || MIN_PROBES_PER_SECOND,
    maxWait,
    maxWaiting,
    maxConcurrent,
    rateLimitHeaders: options.rateLimitHeaders ?? false,
    rates: [
      ...parseRateOption('maxRate', options.maxRate),
      ...parseRateOption('maxWeight', options.maxWeight),
    ],
  };
}

/** The limits of one key. */
export function createLimits(
  { maxConcurrent, rates, rateLimitHeaders }: BudgetSettings,
  hasQueue: () => boolean,
): Limit<SlotHolder>[] {
  const limits: Limit<SlotHolder>[] = rates.map((rate) => new ConfiguredRate(rate));
  if (rateLimitHeaders) limits.push(new AnnouncedLimit());
  if (maxConcurrent < Infinity) limits.push(new Semaphore(maxConcurrent, hasQueue));
  return limits;
}
