import type { BudgetSettings } from './budget-options.js';
import { KEY_TTL, type KeyListener, KeyLimiter } from './key-limiter.js';

/** From this many keys on, a key with no recent failures is evicted as soon as it is unused. */
const EARLY_EVICTION_KEY_COUNT = 1_000;

/** The limiter of each key. Idle keys are evicted during lookups, so that no timer is needed. */
export class LimiterRegistry {
  readonly #limiters = new Map<string | undefined, KeyLimiter>();
  #sweepAt = 0;
  #sweepAtSize = EARLY_EVICTION_KEY_COUNT;

  constructor(
    private readonly settings: BudgetSettings,
    private readonly listener: KeyListener,
  ) {}

  find(key: string | undefined, now: number): KeyLimiter | undefined {
    if (now >= this.#sweepAt || this.#limiters.size >= this.#sweepAtSize) this.#sweep(now);
    const limiter = this.#limiters.get(key);
    if (!limiter || (limiter.state === 'healthy' && !limiter.isExpired(now, false))) return limiter;
    this.#refreshOrEvict(key, limiter, now, false);
    // An `onChange` listener may have used the key meanwhile.
    return this.#limiters.get(key);
  }

  getOrCreate(key: string | undefined, now: number): KeyLimiter {
    return this.find(key, now) ?? this.#add(key, now);
  }

  getAll(now: number): Iterable<[string | undefined, KeyLimiter]> {
    this.#sweep(now);
    return this.#limiters;
  }

  #add(key: string | undefined, now: number): KeyLimiter {
    const limiter = new KeyLimiter(key, this.settings, this.listener, now);
    this.#limiters.set(key, limiter);
    return limiter;
  }

  #sweep(now: number): void {
    const evictsEarly = this.#limiters.size >= EARLY_EVICTION_KEY_COUNT;
    // Set first, as an `onChange` listener may read the budget during the sweep.
    this.#sweepAt = now + KEY_TTL;
    this.#sweepAtSize = Infinity;
    for (const [key, limiter] of this.#limiters) this.#refreshOrEvict(key, limiter, now, evictsEarly);
    this.#sweepAtSize = Math.max(EARLY_EVICTION_KEY_COUNT, 2 * this.#limiters.size);
  }

  #refreshOrEvict(key: string | undefined, limiter: KeyLimiter, now: number, evictsEarly: boolean): void {
    if (!limiter.isExpired(now, evictsEarly)) return limiter.refreshState(now);
    // A limit that is still counting must survive, so only the adaptive state is discarded.
    if (!limiter.hasIdleLimits(now)) {
      if (limiter.isExpired(now, false)) limiter.reset(now);
      return;
    }
    this.#limiters.delete(key);
    if (limiter.state !== 'healthy') this.listener.onChange({ key, state: 'healthy' });
  }
}
