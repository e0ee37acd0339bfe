/** A context whose `signal` is a factory until it is first read. */
interface PendingContext {
  signal: AbortSignal | (() => AbortSignal);
}

function resolveSignal(context: PendingContext, key: PropertyKey): PendingContext {
  if (key === 'signal' && typeof context.signal === 'function') context.signal = context.signal();
  return context;
}

const HANDLER: ProxyHandler<PendingContext> = {
  get: (context, key) => resolveSignal(context, key)[key as keyof PendingContext],
  getOwnPropertyDescriptor: (context, key) =>
    Reflect.getOwnPropertyDescriptor(resolveSignal(context, key), key),
};

/**
 * Defers the factory in `context.signal` until that property is read, as a signal costs more than the rest of a run.
 * A getter on a prototype would be lost in a spread, and an own getter costs three times as much as this Proxy.
 */
export function withLazySignal<Context extends { signal: () => AbortSignal }>(
  context: Context,
): Omit<Context, 'signal'> & { readonly signal: AbortSignal } {
  return new Proxy(context, HANDLER) as Context & { signal: AbortSignal };
}
