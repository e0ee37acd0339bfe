import { AsyncResource } from 'node:async_hooks';
import { setImmediate as promisesSettled } from 'node:timers/promises';
import { install } from '@sinonjs/fake-timers';

/** A fake clock for one program, which counts the program's timers separately from the library's. */
export class Timeline {
  programTimerCount = 0;
  private readonly clock = install({
    now: 7_000,
    toFake: ['setTimeout', 'clearTimeout', 'performance', 'Date'],
  });

  constructor() {
    // A real timer keeps its async context, and by that a hedge's second copy is known to be nested.
    const fake = globalThis.setTimeout;
    const setTimeoutInContext = (action: () => void, ms: number) => {
      const context = new AsyncResource('Timeout');
      return fake(() => context.runInAsyncScope(action), ms);
    };
    globalThis.setTimeout = Object.assign(setTimeoutInContext, fake);
  }

  get now() {
    return this.clock.now - 7_000;
  }

  get libraryTimers() {
    return this.clock.countTimers() - this.programTimerCount;
  }

  /** Rejects as soon as the signal is aborted. */
  sleep(ms: number, signal?: AbortSignal) {
    return new Promise<void>((resolve, reject) => {
      signal?.throwIfAborted();
      const end = () => {
        this.programTimerCount--;
        clearTimeout(timer);
        signal?.removeEventListener('abort', end);
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      const timer = setTimeout(end, ms);
      this.programTimerCount++;
      signal?.addEventListener('abort', end);
    });
  }

  /** Fires one timer after another, until none is left or `isDone`. Promises settle in between, as in Node. */
  async runUntil(isDone: () => boolean) {
    await promisesSettled();
    while (!isDone() && this.clock.countTimers()) {
      this.clock.next();
      await promisesSettled();
    }
  }

  async advance(ms: number) {
    let hasElapsed = false;
    void this.sleep(ms).then(() => (hasElapsed = true));
    await this.runUntil(() => hasElapsed);
  }

  uninstall() {
    this.clock.uninstall();
  }
}
