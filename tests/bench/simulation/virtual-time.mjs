// A clock of whole milliseconds. General fake timers yield to the event loop after every timer, and a scenario
// sets millions of them; this one yields once for each millisecond in which any is due.
import { setImmediate as flushMicrotasks } from 'node:timers/promises';
import { seeded } from './random.mjs';

const MAX_DURATION_MS = 20 * 60_000;

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Timer {
  constructor(callback) {
    this.callback = callback;
  }

  unref() {
    return this;
  }
}

class Clock {
  #time = 0;
  #due = new Map();

  now = () => this.#time;

  setTimeout = (callback, ms) => {
    const timer = new Timer(callback);
    const at = this.#time + Math.max(1, Math.ceil(ms) || 0);
    if (this.#due.has(at)) this.#due.get(at).push(timer);
    else this.#due.set(at, [timer]);
    return timer;
  };

  setInterval = (callback, ms) => {
    const timer = new Timer(callback);
    const tick = () => {
      if (!timer.callback) return;
      this.setTimeout(tick, ms);
      callback();
    };
    this.setTimeout(tick, ms);
    return timer;
  };

  clearTimeout = (timer) => {
    if (timer) timer.callback = undefined;
  };

  async runUntil(isDone) {
    await flushMicrotasks();
    while (!isDone() && this.#time < MAX_DURATION_MS) {
      const timers = this.#due.get(++this.#time);
      if (!timers) continue;
      this.#due.delete(this.#time);
      for (const timer of timers) timer.callback?.();
      await flushMicrotasks();
    }
  }
}

/** Returns the function that puts the original back. */
function replace(owner, key, value) {
  const original = owner[key];
  owner[key] = value;
  return () => (owner[key] = original);
}

/** Runs `scenario` from time 0 with `Math.random` seeded. Returns its result, or undefined after `MAX_DURATION_MS`. */
export async function runInVirtualTime(seed, scenario) {
  const clock = new Clock();
  const restorers = [
    replace(globalThis, 'setTimeout', clock.setTimeout),
    replace(globalThis, 'clearTimeout', clock.clearTimeout),
    replace(globalThis, 'setInterval', clock.setInterval),
    replace(globalThis, 'clearInterval', clock.clearTimeout),
    replace(Date, 'now', clock.now),
    replace(performance, 'now', clock.now),
    replace(Math, 'random', seeded(seed)),
    // Stack traces would take most of the real time.
    replace(Error, 'stackTraceLimit', 0),
  ];
  try {
    let ended = false;
    const result = scenario().finally(() => (ended = true));
    await clock.runUntil(() => ended);
    return ended ? await result : undefined;
  } finally {
    for (const restore of restorers) restore();
  }
}
