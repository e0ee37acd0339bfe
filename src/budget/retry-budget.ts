import { notify } from '../loop/hooks.js';
import type { LimiterOptions, Permit, PermitRequest, Rejection } from '../loop/limiter.js';
import { now } from '../time/clock.js';
import type { Cancellable } from '../time/timer.js';
import { check } from '../validation/check.js';
import { STRING } from '../validation/rules.js';
import type { BudgetState } from './adaptive/adaptive-limiter.js';
import { type BudgetChange, parseBudgetOptions, type RetryBudgetOptions } from './budget-options.js';
import type { RemainingQuota } from './limits/announced-limit.js';
import { createStallLogger } from './limits/deadlock.js';
import { LimiterRegistry } from './limiter-registry.js';
import type { MaxRate, MaxWeight } from './limits/rate-options.js';
import { type BudgetPermit, withOuterPermit } from './permit.js';

export type { BudgetChange, BudgetState, MaxRate, MaxWeight, RemainingQuota, RetryBudgetOptions };

/** The state of one key, and the number of runs that are queued for it. */
export interface BudgetStatus {
  readonly state: BudgetState;
  readonly waiting: number;
  /** With `rateLimitHeaders`, the estimated remainder of the server's quota. Absent where it is not known. */
  readonly remaining?: RemainingQuota;
}

/**
 * A concurrency limit, a rate limiter, an adaptive limiter and a circuit breaker in one. Every attempt needs its
 * permit, so share one budget among all calls to a dependency.
 */
export class RetryBudget {
  readonly #limiters: LimiterRegistry;
  readonly #listeners = new Set<(change: BudgetChange) => unknown>();
  readonly #isCircuitBreaker: boolean;

  constructor(options: RetryBudgetOptions = {}) {
    const settings = parseBudgetOptions(options);
    this.#limiters = new LimiterRegistry(settings, {
      onChange: (change) => notify([...this.#listeners], change),
      onStall: createStallLogger(),
    });
    this.#isCircuitBreaker = settings.maxWait === 0;
    if (options.onChange) this.subscribe(options.onChange);
  }

  /** The number of queued runs of all keys. */
  get waiting(): number {
    return this.getStatuses().reduce((sum, { waiting }) => sum + waiting, 0);
  }

  /** The status of a `budgetKey`, or of the runs that have none. A key that is unknown or idle is healthy. */
  status(key?: string): BudgetStatus {
    if (key !== undefined) check('key', key, STRING);
    const time = now();
    const limiter = this.#limiters.find(key, time);
    const remaining = limiter?.getRemainingQuota(time);
    return {
      state: limiter?.state ?? 'healthy',
      waiting: limiter?.queueLength ?? 0,
      ...(remaining && { remaining }),
    };
  }

  /** Discards the adaptive state of a `budgetKey`, or of every key if none is given. Configured limits keep counting. */
  reset(key?: string): void {
    if (key !== undefined) check('key', key, STRING);
    const time = now();
    if (key !== undefined) this.#limiters.find(key, time)?.reset(time);
    else for (const [, limiter] of this.#limiters.getAll(time)) limiter.reset(time);
  }

  /** @internal The status of each key in use. */
  getStatuses(): (BudgetStatus & BudgetChange)[] {
    const limiters = this.#limiters.getAll(now());
    return Array.from(limiters, ([key, { state, queueLength }]) => ({ key, state, waiting: queueLength }));
  }

  /** @internal Like `onChange`. Returns the function that ends the subscription. */
  subscribe(listener: (change: BudgetChange) => unknown): () => void {
    const subscription = (change: BudgetChange): unknown => listener(change);
    this.#listeners.add(subscription);
    return () => void this.#listeners.delete(subscription);
  }

  // The rest implements the loop's `Limiter`, by delegating to the `KeyLimiter` of the run's key.

  /** @internal */
  tryAcquire(request: PermitRequest<BudgetPermit>): Permit | undefined {
    const time = now();
    const limiter = this.#limiters.getOrCreate(request.options.budgetKey, time);
    return limiter.tryAcquire(withOuterPermit(request), time);
  }

  /** @internal */
  enqueue(
    request: PermitRequest<BudgetPermit>,
    callback: (result: Permit | Rejection) => void,
  ): Cancellable | undefined {
    const time = now();
    const limiter = this.#limiters.getOrCreate(request.options.budgetKey, time);
    return limiter.enqueue(withOuterPermit(request), callback, time);
  }

  /** @internal */
  acquireWithoutQueueing(request: PermitRequest<BudgetPermit>): Permit | undefined {
    const time = now();
    const limiter = this.#limiters.getOrCreate(request.options.budgetKey, time);
    return limiter.acquireWithoutQueueing(withOuterPermit(request), time);
  }

  /** @internal */
  isCircuitOpen({ budgetKey }: LimiterOptions): boolean {
    return this.#isCircuitBreaker && this.status(budgetKey).state === 'down';
  }
}
