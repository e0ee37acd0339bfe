/** The subset of `AsyncLocalStorage` that the library uses. */
export interface AsyncContext<T> {
  run<Argument, Result>(value: T, task: (argument: Argument) => Result, argument: Argument): Result;
  getStore(): T | undefined;
}

/** An `AsyncLocalStorage`. In a browser, which has none, tasks run without their value. */
export function createAsyncContext<T>(): AsyncContext<T> {
  // Not an import, which would keep the library out of browsers.
  const hooks = globalThis.process?.getBuiltinModule?.('node:async_hooks');
  if (hooks) return new hooks.AsyncLocalStorage<T>();
  return { run: (_value, task, argument) => task(argument), getStore: () => undefined };
}
