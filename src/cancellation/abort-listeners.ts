import { notifyInBatches } from './notify-in-batches.js';

export interface AbortListener {
  /** It cancels work in flight, so it is notified synchronously instead of in a batch. */
  readonly isUrgent?: boolean;
  onAbort(signal: AbortSignal): void;
}

// Each signal has one event listener, however many runs share it. Node warns above 10 listeners, and adding one takes
// linear time.
const listenersBySignal = new WeakMap<AbortSignal, Set<AbortListener>>();

function notifyListeners(this: AbortSignal): void {
  const waiting: AbortListener[] = [];
  for (const listener of listenersBySignal.get(this)!) {
    if (listener.isUrgent) listener.onAbort(this);
    else waiting.push(listener);
  }
  notifyInBatches(waiting, (listener) => listener.onAbort(this));
}

export function addAbortListener(signals: readonly AbortSignal[], listener: AbortListener): void {
  for (const signal of signals) {
    let listeners = listenersBySignal.get(signal);
    if (!listeners) listenersBySignal.set(signal, (listeners = new Set()));
    if (!listeners.size) signal.addEventListener('abort', notifyListeners);
    listeners.add(listener);
  }
}

export function removeAbortListener(signals: readonly AbortSignal[], listener: AbortListener): void {
  for (const signal of signals) {
    const listeners = listenersBySignal.get(signal);
    if (listeners?.delete(listener) && !listeners.size) signal.removeEventListener('abort', notifyListeners);
  }
}

export function findAborted(signals: readonly AbortSignal[]): AbortSignal | undefined {
  return signals.find(isAborted);
}

function isAborted(signal: AbortSignal): boolean {
  return signal.aborted;
}
