const IS_INERT = Symbol('never aborted');

/** A signal that nothing can abort. Each attempt gets a new one, as clients leave their listeners on it. */
export function createInertSignal(): AbortSignal {
  return Object.assign(new AbortController().signal, { [IS_INERT]: true });
}

/** False for `undefined` and for an inert signal, which an inner run must treat alike. */
export function isAbortable(signal: AbortSignal | undefined): signal is AbortSignal {
  return signal !== undefined && !(signal as { [IS_INERT]?: true })[IS_INERT];
}
