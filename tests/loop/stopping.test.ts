import {
  type AttemptContext,
  BackOffRunner,
  ConstantBackoffStrategy,
  ImmediatelyFailingBackoffStrategy,
  type RunnerOptions,
} from '../../src/index.js';
import {
  after,
  clock,
  libraryTimers,
  outcomeOf,
  settle,
  sleep,
  time,
  useFakeClock,
} from '../support/clock.js';
import { abortAt, boom, exact, failing, listenersOn, never, setUp } from '../support/tasks.js';

useFakeClock();

const failAfter = (ms: number) => jest.fn(() => sleep(ms).then(() => Promise.reject(boom)));
const idle = () => new AbortController().signal;

describe('signal', () => {
  test('aborted already: no attempt starts', async () => {
    const task = failing();
    const onGiveUp = jest.fn();
    await expect(setUp({ onGiveUp }).runner.run(task, { signal: AbortSignal.abort('stop') })).rejects.toBe(
      'stop',
    );
    expect(task).not.toHaveBeenCalled();
    expect(onGiveUp.mock.calls).toEqual([[{ attempt: 0, error: 'stop', reason: 'aborted', elapsed: 0 }]]);
  });

  test('an attempt that then fails is awaited; no filter, wait or call follows', async () => {
    const task = failAfter(50);
    const retryIf = jest.fn();
    const { runner, reasons } = setUp({ signal: abortAt(10), retryIf });
    expect(await settle(runner.run(task))).toEqual({ error: 'stop', at: 50 });
    expect(task).toHaveBeenCalledTimes(1);
    expect(retryIf).not.toHaveBeenCalled();
    expect(reasons).toEqual(['aborted']);
  });

  test('an attempt that then succeeds gives its value', async () => {
    expect(await settle(setUp({ signal: abortAt(10) }).runner.run(() => sleep(50).then(() => 'ok')))).toEqual(
      { value: 'ok', at: 50 },
    );
  });

  test('a lone signal reaches the task as it is', async () => {
    const signal = idle();
    expect(await setUp({ signal }).runner.run((context) => context.signal)).toBe(signal);
  });

  describe.each<[string, () => [RunnerOptions, RunnerOptions]]>([
    ['the earlier of two', () => [{ signal: abortAt(10) }, { signal: idle() }]],
    ['the later of two', () => [{ signal: idle() }, { signal: abortAt(10) }]],
    ['one with a timeout', () => [{ signal: abortAt(10) }, { attemptTimeout: 500 }]],
  ])('%s', (_name, layers) => {
    const run = <T>(task: (context: AttemptContext) => Promise<T>) => {
      const [first, second] = layers();
      return settle(setUp(first).runner.run(task, second));
    };

    test('aborts the signal of the attempt in flight', async () => {
      const outcome = await run(
        ({ signal }) => new Promise((resolve) => (signal!.onabort = () => resolve(signal!.reason))),
      );
      expect(outcome).toEqual({ value: 'stop', at: 10 });
    });

    test('aborts a signal that the attempt reads afterwards', async () => {
      expect((await run((context) => sleep(20).then(() => context.signal!.reason))).value).toBe('stop');
    });

    test('ends the wait', async () => {
      expect(await run(failing())).toEqual({ error: 'stop', at: 10 });
    });
  });

  test('20 failures leave no listener', async () => {
    const signal = idle();
    await settle(setUp({ signal }, new ConstantBackoffStrategy(100, 20)).runner.run(failing()));
    expect(listenersOn(signal)).toBe(0);
  });

  test('1,000 waiting runs share one listener, which stays until the last has gone', async () => {
    const signal = abortAt(150);
    const added = jest.spyOn(signal, 'addEventListener');
    const { runner } = setUp({ signal });
    const runs = Array.from({ length: 1_000 }, (_, index) =>
      outcomeOf(runner.run(failing(index % 2 ? 1 : 9))),
    );
    await clock.tickAsync(120);
    expect(listenersOn(signal)).toBe(1);
    expect(added).toHaveBeenCalledTimes(1);
    const { value } = await settle(Promise.all(runs));
    expect(value!.filter(({ error, at }) => error === 'stop' && at >= 150 && at < 155)).toHaveLength(500);
    expect(listenersOn(signal)).toBe(0);
  });

  test('an abort just as the wait ends starts no attempt', async () => {
    const controller = new AbortController();
    const task = failing();
    const outcome = outcomeOf(setUp({ signal: controller.signal }).runner.run(task));
    await clock.tickAsync(99);
    clock.tick(1);
    controller.abort('stop');
    expect(await outcome).toEqual({ error: 'stop', at: 100 });
    expect(task).toHaveBeenCalledTimes(1);
  });
});

describe('close', () => {
  test('a running attempt goes on undisturbed, and is not retried', async () => {
    const { runner, reasons } = setUp({ attemptTimeout: 500 });
    after(10, () => runner.close());
    const good = outcomeOf(runner.run(({ signal }) => sleep(50).then(() => signal!.aborted)));
    expect(await settle(runner.run(failAfter(50)))).toEqual({ error: boom, at: 50 });
    expect(await good).toEqual({ value: false, at: 50 });
    expect(reasons).toEqual(['closed']);
  });

  test.each<[string, RunnerOptions, string]>([
    ['no filter', {}, 'closed'],
    ['a filter that refuses', { retryIf: () => false }, 'not-retryable'],
    ['an async filter that refuses', { retryIf: async () => false }, 'not-retryable'],
    ['a filter that hangs', { retryIf: never }, 'closed'],
  ])('a later run gets one attempt: %s', async (_name, options, reason) => {
    const { runner, reasons } = setUp(options, new ImmediatelyFailingBackoffStrategy());
    runner.close();
    expect(await runner.run(failing(0))).toBe('ok');
    await expect(runner.run(failing())).rejects.toBe(boom);
    expect(reasons).toEqual([reason]);
  });

  test('ends 200 waiting runs in each iteration of the event loop, all of them before their waits are over', async () => {
    const { runner, reasons } = setUp();
    const runs = Array.from({ length: 500 }, () => outcomeOf(runner.run(failing())));
    await clock.tickAsync(1);
    runner.close();
    runner.close();
    await new Promise(setImmediate);
    expect(reasons).toHaveLength(200);
    expect((await settle(Promise.all(runs))).at).toBeLessThan(10);
    expect(reasons).toEqual(Array(500).fill('closed'));
  });

  test('reaches derived runners and wrapped functions, but not the parent', async () => {
    const parent = new BackOffRunner(new ConstantBackoffStrategy(100, 3, exact));
    const child = parent.with({});
    after(10, () => child.close());
    const runs = [parent.run(failing(1)), child.with({}).run(failing(1)), child.wrap(failing(1))()];
    const { value } = await settle(Promise.all(runs.map(outcomeOf)));
    expect(value).toEqual([
      { value: 'ok', at: 100 },
      { error: boom, at: 10 },
      { error: boom, at: 10 },
    ]);
    await expect(child.with({}).run(failing(1))).rejects.toBe(boom);
  });
});

describe.each<[string, unknown, () => RunnerOptions]>([
  ['aborted', 'stop', () => ({ signal: abortAt(150) })],
  ['closed', boom, () => ({})],
  ['deadline', boom, () => ({ totalTimeout: 150 })],
])('%s', (reason, error, stopper) => {
  test.each(['retryIf', 'onRetry'])('does not wait for a slow %s, and calls no other', async (key) => {
    const later = jest.fn();
    const { runner, reasons } = setUp({
      ...stopper(),
      [key]: () => sleep(1_000).then(() => Promise.reject(boom)),
    });
    if (reason === 'closed') after(150, () => runner.close());
    expect(await settle(runner.run(failing(), { [key]: later }))).toEqual({ error, at: 150 });
    expect(reasons).toEqual([reason]);
    expect(later).not.toHaveBeenCalled();
  });
});

test.each(['retryIf', 'onRetry'])(
  'after a stop just as one %s returns, nothing else is called',
  async (key) => {
    const later = jest.fn(() => true);
    const { runner, reasons } = setUp({
      [key]: () => {
        const answer = Promise.resolve(true);
        void answer.then(() => queueMicrotask(() => runner.close()));
        return answer;
      },
    });
    expect(await settle(runner.run(failing(), { [key]: later }))).toEqual({ error: boom, at: 0 });
    expect(reasons).toEqual(['closed']);
    expect(later).not.toHaveBeenCalled();
    expect(time()).toBe(0);
  },
);

test('a close just as the wait ends starts no attempt', async () => {
  const { runner, reasons } = setUp();
  const task = failing();
  const outcome = outcomeOf(runner.run(task));
  await clock.tickAsync(99);
  clock.tick(1);
  runner.close();
  await outcome;
  expect(task).toHaveBeenCalledTimes(1);
  expect(reasons).toEqual(['closed']);
});

test('nor for the runs that close() has yet to reach', async () => {
  const { runner, reasons } = setUp();
  const task = failing();
  const runs = Promise.allSettled(Array.from({ length: 250 }, () => runner.run(task)));
  await clock.tickAsync(99);
  clock.tick(1);
  runner.close();
  await runs;
  await clock.runAllAsync();
  expect(task).toHaveBeenCalledTimes(250);
  expect(reasons).toEqual(Array(250).fill('closed'));
});

test('an abort outranks a close that came just before it', async () => {
  const controller = new AbortController();
  const { runner, reasons } = setUp({ signal: controller.signal });
  after(10, () => {
    runner.close();
    controller.abort('stop');
  });
  expect(await settle(runner.run(failing()))).toEqual({ error: 'stop', at: 10 });
  expect(reasons).toEqual(['aborted']);
});

test('the first ending stands, though a hook then throws', async () => {
  const { runner, reasons } = setUp();
  function onRetry() {
    runner.close();
    throw new Error('Too late');
  }
  expect((await settle(runner.run(failing(), { onRetry }))).error).toBe(boom);
  expect(reasons).toEqual(['closed']);
});

test('two signals and no timeout need no timer', async () => {
  const timers = await setUp({ signal: idle() }).runner.run(libraryTimers, { signal: idle() });
  expect(timers).toBe(0);
});
