/** A rate-limiting algorithm. Times are in milliseconds, and never decrease from one `add` to the next. */
export interface Counter {
  /** 0 if `cost` fits. Otherwise the time until it may, or `Infinity` if time alone won't make it fit. */
  getDelay(cost: number, now: number): number;
  add(cost: number, now: number): void;
  /** True if it counts nothing any more. */
  isIdle(now: number): boolean;
}
