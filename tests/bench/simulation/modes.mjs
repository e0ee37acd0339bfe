// A mode is one way to write the same call. Each creates one process's `(task) => promise` from a runner.

/** How many inner runs a caller makes when it fans out. */
export const FAN_OUT = 3;

/** `AbortSignal.timeout` in virtual time. Like the original, it fires even if its run has settled. */
function createTimeoutSignal(ms) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(new DOMException('The operation timed out', 'TimeoutError')), ms);
  return controller.signal;
}

export const MODES = {
  default(runner, { deadline }) {
    return (task) => runner.run(task, { totalTimeout: deadline });
  },

  /** The deadline is a signal, so the library can't read its expiry time. */
  signal(runner, { deadline }) {
    return (task) => runner.run(task, { signal: createTimeoutSignal(deadline) });
  },

  /** All runs share one signal that is never aborted, which must not be treated as a deadline. */
  shutdown(runner) {
    const { signal } = new AbortController();
    return (task) => runner.run(task, { signal });
  },

  /** Each run has its own signal, which is aborted only after the run has settled, as when a request is closed. */
  cancel(runner) {
    return async (task) => {
      const controller = new AbortController();
      try {
        return await runner.run(task, { signal: controller.signal });
      } finally {
        controller.abort();
      }
    };
  },

  /** The runner and its key also serve a healthy endpoint, whose calls pass their own `options`. */
  mixed(runner, { deadline }) {
    return (task, options = { totalTimeout: deadline }) => runner.run(task, options);
  },

  /** The outer attempt is in flight while its inner runs wait for permits. */
  fanout(runner, { deadline }) {
    const runAll = (task, signal) => Array.from({ length: FAN_OUT }, () => runner.run(task, { signal }));
    return (task) =>
      runner.run(({ signal }) => Promise.all(runAll(task, signal)), { totalTimeout: deadline });
  },
};
