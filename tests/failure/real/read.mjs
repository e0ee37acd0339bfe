import { BackOffRunner, NoWaitingBackoffStrategy } from 'backoff-runner';
import { isSafeToRetry, isTransientError, retryAfterOf } from 'backoff-runner/http';

const SOON = 30;

const SIGNALS = {
  timeout: () => AbortSignal.timeout(SOON),
  cancel() {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), SOON);
    return controller.signal;
  },
};

/** Makes a call through a runner of two attempts, and tells what the library made of its first error. `classify` adds to that. */
export async function read(send, { url, abort, onlyIfSafe, withSignal, ...options }, classify) {
  const errors = [];
  let delay;
  const runner = new BackOffRunner(new NoWaitingBackoffStrategy(2), {
    retryIf: onlyIfSafe && isSafeToRetry,
    signal: withSignal && new AbortController().signal,
    onRetry(event) {
      delay = event.delay;
      // The test needs to know of a wait, but not to sit through it.
      if (delay > 0) throw new Error('Seen enough');
    },
  });
  async function task() {
    try {
      await send(url, { ...options, signal: SIGNALS[abort]?.() });
    } catch (error) {
      errors.push(error);
      throw error;
    }
  }
  await runner.run(task).catch(() => {});

  const [error] = errors;
  return {
    failed: errors.length > 0,
    retried: delay !== undefined,
    transient: isTransientError(error),
    safe: isSafeToRetry(error),
    asked: retryAfterOf(error),
    delay,
    ...(await classify?.(error)),
  };
}
