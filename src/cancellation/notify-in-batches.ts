import { Timer } from '../time/timer.js';

/** Each listener settles a run, and settling many at once would block the event loop. */
const BATCH_SIZE = 200;

/** Notifies the first batch synchronously, and each further batch in a later iteration of the event loop. */
export function notifyInBatches<Listener>(
  listeners: Listener[],
  notify: (listener: Listener) => void,
  startIndex: number = 0,
): void {
  const endIndex = startIndex + BATCH_SIZE;
  listeners.slice(startIndex, endIndex).forEach(notify);
  if (endIndex < listeners.length) new Timer(0, () => notifyInBatches(listeners, notify, endIndex));
}
