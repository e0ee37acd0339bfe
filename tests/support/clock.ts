import { type Clock, install } from '@sinonjs/fake-timers';

/** The fake clock of the running test, in a file that calls `useFakeClock`. */
export let clock: Clock;

const START = 7_000;
let testTimers = 0;

export function useFakeClock() {
  beforeEach(() => {
    clock = install({ toFake: ['setTimeout', 'clearTimeout', 'performance', 'Date'], loopLimit: 5_000 });
    // Timed runs must not depend on the clock starting at 0.
    clock.tick(START);
    testTimers = 0;
  });
  afterEach(() => {
    const timersLeft = libraryTimers();
    jest.restoreAllMocks();
    clock.uninstall();
    expect({ timersLeft }).toEqual({ timersLeft: 0 });
  });
}

/** Milliseconds since the test began. */
export const time = () => clock.now - START;

/** A timer of the test's own, which `libraryTimers` leaves out. */
export function after(ms: number, action: () => unknown) {
  testTimers++;
  setTimeout(() => {
    testTimers--;
    return action();
  }, ms);
}

export const libraryTimers = () => clock.countTimers() - testTimers;

export const sleep = (ms: number) => new Promise<void>((resolve) => after(ms, resolve));

export interface Outcome<T> {
  value?: T;
  error?: unknown;
  at: number;
}

/** How and when a promise settles. */
export const outcomeOf = <T>(promise: Promise<T>): Promise<Outcome<T>> =>
  promise.then(
    (value) => ({ value, at: time() }),
    (error) => ({ error, at: time() }),
  );

/** Runs the clock out, and tells how and when the promise settled. No timer may be left at that moment. */
export async function settle<T>(promise: Promise<T>): Promise<Outcome<T>> {
  let settled: { outcome: Outcome<T>; timersLeft: number } | undefined;
  void outcomeOf(promise).then((outcome) => (settled = { outcome, timersLeft: libraryTimers() }));
  await clock.runAllAsync();
  expect(settled).toMatchObject({ timersLeft: 0 });
  return settled!.outcome;
}

/** Like `settle`, where other runs outlast this one. They are played to their end too. */
export async function settleAmongOthers<T>(promise: Promise<T>) {
  const outcome = outcomeOf(promise);
  await clock.runAllAsync();
  return outcome;
}
