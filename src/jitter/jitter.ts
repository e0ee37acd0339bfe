/** Randomises a delay, so that callers who failed together don't retry together. Holds no per-run state. */
export interface Jitter {
  /** `delay` is in milliseconds, and already capped. The strategy rounds and caps the result. */
  jitter(delay: number, context?: JitterContext): number;
}

/** The parameters that a strategy passes to its jitter. All in milliseconds. */
export interface JitterContext {
  /** The strategy's first delay. */
  initialDelay: number;
  /** The strategy's cap. Narrow the random range to fit under it, or many delays will equal it. */
  maxDelay: number;
  /** The delay that the strategy chose last in this run; `undefined` before the first wait. */
  previousDelay?: number | undefined;
}
