/** Monotonic milliseconds. Looked up at each call, so fake timers may be installed after the import. */
export function now(): number {
  return performance.now();
}
