import { getEventListeners } from 'node:events';
import {
  type AttemptContext,
  BackOffRunner,
  ConstantBackoffStrategy,
  NoJitter,
  type RunnerOptions,
} from '../../src/index.js';
import { after } from './clock.js';

export const boom = new Error('boom');
export const exact = { jitter: new NoJitter() };

export const never = () => new Promise<never>(() => {});

/** A task that fails so many times, and then returns 'ok'. */
export const failing = (times = Infinity, error: unknown = boom) => {
  let calls = 0;
  return jest.fn(async (_context?: AttemptContext) => {
    if (++calls <= times) throw error;
    return 'ok';
  });
};

/** A runner with three attempts, 100 ms apart, and the reasons for which it gave up. */
export function setUp(
  options: RunnerOptions = {},
  strategy: ConstructorParameters<typeof BackOffRunner>[0] = new ConstantBackoffStrategy(100, 3, exact),
) {
  const reasons: string[] = [];
  const runner = new BackOffRunner(strategy, { onGiveUp: ({ reason }) => reasons.push(reason) }).with(
    options,
  );
  return { runner, reasons };
}

export const listenersOn = (signal: AbortSignal) => getEventListeners(signal, 'abort').length;

export function abortAt(ms: number, reason: unknown = 'stop') {
  const controller = new AbortController();
  after(ms, () => controller.abort(reason));
  return controller.signal;
}

export async function collect<T>(items: AsyncIterable<T>, each?: (item: T) => unknown) {
  const all: T[] = [];
  for await (const item of items) {
    all.push(item);
    await each?.(item);
  }
  return all;
}
