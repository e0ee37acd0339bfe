import { mock } from 'node:test';
import { install } from '@sinonjs/fake-timers';

export const boom = new Error('boom');
export const fail = () => Promise.reject(boom);
export const never = () => new Promise(() => {});
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const withStatus = (status) => Object.assign(new Error(`Status ${status}`), { status });

/** A task that throws these values in order, and then returns 'ok'. */
export const throwing =
  (...errors) =>
  async () => {
    if (errors.length) throw errors.shift();
    return 'ok';
  };

export function abortAfter(ms) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(new Error('Stop')), ms);
  return controller.signal;
}

/** Runs `task` through a library under a fake clock. Returns its call times, and the run's outcome and end time. */
export async function observe(task, start) {
  const clock = install({
    toFake: ['setTimeout', 'clearTimeout', 'performance', 'Date'],
    loopLimit: 100_000,
  });
  const calls = [];
  function recorded(...args) {
    calls.push(clock.now);
    return task.apply(this, args);
  }
  let outcome;
  try {
    start(recorded).then(
      (value) => (outcome = { value, at: clock.now }),
      (error) => (outcome = { error, at: clock.now }),
    );
    await clock.runAllAsync();
    return { calls, ...outcome };
  } finally {
    clock.uninstall();
  }
}

/** Whether the wait after a failure keeps the process alive. */
export async function keepsProcessAlive(start) {
  let timers;
  await observe(throwing(boom), async (task) => {
    const spy = mock.method(globalThis, 'setTimeout');
    await start(task);
    timers = spy.mock.calls.map(({ result }) => result);
    mock.reset();
  });
  return timers.some((timer) => timer.hasRef());
}
