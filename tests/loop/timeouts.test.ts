import {
  type AttemptContext,
  AttemptTimeoutError,
  BackOffRunner,
  NoWaitingBackoffStrategy,
  TotalTimeoutError,
} from '../../src/index.js';
import { after, clock, settle, sleep, time, useFakeClock } from '../support/clock.js';
import { abortAt, boom, failing, listenersOn, never, setUp } from '../support/tasks.js';

useFakeClock();

describe('attemptTimeout', () => {
  test('aborts a hanging attempt, and gives the next a live signal that stays live', async () => {
    const signals: AbortSignal[] = [];
    const run = setUp({ attemptTimeout: 50 }).runner.run(({ attempt, signal }) => {
      signals.push(signal!);
      return attempt === 1 ? never() : 'ok';
    });
    expect(await settle(run)).toEqual({ value: 'ok', at: 150 });
    expect(signals.map((signal) => signal.reason)).toEqual([new AttemptTimeoutError(50), undefined]);
  });

  test('is what the run rejects with in the end', async () => {
    const { runner, reasons } = setUp({ attemptTimeout: 50, totalTimeout: 1_000 });
    const { error, at } = await settle(runner.run(never));
    expect(error).toBeInstanceOf(AttemptTimeoutError);
    expect(error).toEqual(expect.objectContaining({ timeout: 50 }));
    expect(at).toBe(350);
    expect(reasons).toEqual(['exhausted']);
  });

  test('is judged by the filters', async () => {
    expect((await settle(setUp({ attemptTimeout: 50, retryOn: TypeError }).runner.run(never))).at).toBe(50);
  });

  test('is retried although the task rejects with an AbortError', async () => {
    const task = ({ signal }: AttemptContext) =>
      new Promise((_, reject) =>
        signal!.addEventListener('abort', () => reject(new DOMException('', 'AbortError'))),
      );
    expect((await settle(setUp({ attemptTimeout: 50 }).runner.run(task))).at).toBe(350);
  });

  test.each([
    ['a stream', { pipe() {}, on() {} }, undefined, 1],
    ['a stream, under a filter', { pipe() {}, on() {} }, () => true, 3],
    ['text', 'text', undefined, 3],
  ])('heeds what the aborted request shows of its body: %s', async (_name, data, retryIf, calls) => {
    const upload = jest.fn(() => sleep(51).then(() => Promise.reject({ config: { data } })));
    const { error } = await settle(setUp({ attemptTimeout: 50, retryIf }).runner.run(upload));
    expect(error).toBeInstanceOf(AttemptTimeoutError);
    expect(upload).toHaveBeenCalledTimes(calls);
  });

  test('a signal first read after the timeout is aborted', async () => {
    const contexts: AttemptContext[] = [];
    await settle(
      setUp({ attemptTimeout: 50 }).runner.run((context) => {
        contexts.push(context);
        return never();
      }),
    );
    expect(contexts.map(({ signal }) => signal!.aborted)).toEqual([true, true, true]);
  });

  test.each([true, false])(
    'the signal of a success still follows the caller (read in time: %s)',
    async (readInTime) => {
      const controller = new AbortController();
      const { runner } = setUp({ attemptTimeout: 50, signal: controller.signal });
      const context = await runner.run((given) => (readInTime ? { ...given } : given));
      const { signal } = context;
      await clock.tickAsync(100);
      expect(signal!.aborted).toBe(false);
      controller.abort('stop');
      expect(signal!.reason).toBe('stop');
      expect(listenersOn(controller.signal)).toBe(0);
      expect(context.signal).toBe(signal);
    },
  );

  test('a task that throws at once leaves no timer', async () => {
    const run = setUp({ attemptTimeout: 5_000 }).runner.run(() => {
      throw boom;
    });
    expect(await settle(run)).toEqual({ error: boom, at: 200 });
    expect(time()).toBe(200);
  });

  test('a task that blocks past it, and then fails, keeps its error', async () => {
    const run = setUp({ attemptTimeout: 50, retryIf: () => false }).runner.run(async () => {
      clock.tick(80);
      throw boom;
    });
    expect(await settle(run)).toEqual({ error: boom, at: 80 });
  });

  test('a task that blocks past it, and then returns, keeps its value', async () => {
    const run = setUp({ attemptTimeout: 50 }).runner.run(() => {
      clock.tick(80);
      return 'ok';
    });
    expect(await settle(run)).toEqual({ value: 'ok', at: 80 });
  });

  test('Infinity lifts it', async () => {
    const run = setUp({ attemptTimeout: 50 }).runner.run(
      ({ signal }) => sleep(500).then(() => signal.aborted),
      {
        attemptTimeout: Infinity,
      },
    );
    expect(await settle(run)).toStrictEqual({ value: false, at: 500 });
  });

  test.each([
    [undefined, 1, 'not-retryable'],
    [true, 3, 'exhausted'],
  ])('under wrap, with allowOverlap %s, makes %d calls', async (allowOverlap, calls, reason) => {
    const fn = jest.fn(never);
    const { runner, reasons } = setUp({ attemptTimeout: 50 });
    expect((await settle(runner.wrap(fn, { allowOverlap })())).error).toBeInstanceOf(AttemptTimeoutError);
    expect(fn).toHaveBeenCalledTimes(calls);
    expect(reasons).toEqual([reason]);
  });

  test("under wrap, an inner run's timeout is an ordinary failure", async () => {
    const fn = failing(1, new AttemptTimeoutError(1));
    expect((await settle(setUp({ attemptTimeout: 50 }).runner.wrap(fn)())).value).toBe('ok');
  });
});

describe('totalTimeout', () => {
  test.each([Infinity, 300])(
    'ends a task that ignores its signal (attemptTimeout %d)',
    async (attemptTimeout) => {
      let seen: AbortSignal | undefined;
      const { runner, reasons } = setUp({ totalTimeout: 300, attemptTimeout });
      const { error, at } = await settle(
        runner.run(({ signal }) => {
          seen = signal;
          return never();
        }),
      );
      expect(error).toBeInstanceOf(TotalTimeoutError);
      expect(seen!.reason).toBe(error);
      expect(at).toBe(300);
      expect(reasons).toEqual(['deadline']);
    },
  );

  test('in mid-attempt is not retried: no filter is called', async () => {
    const retryIf = jest.fn();
    const { runner, reasons } = setUp({ totalTimeout: 300, retryIf });
    await settle(runner.run(never));
    expect(reasons).toEqual(['deadline']);
    expect(retryIf).not.toHaveBeenCalled();
  });

  test('counts from the start, and has the last failure as its cause', async () => {
    const { error, at } = await settle(
      setUp({ totalTimeout: 300 }).runner.run(
        failing(1).mockRejectedValueOnce(boom).mockImplementation(never),
      ),
    );
    expect(error).toMatchObject({ name: 'TotalTimeoutError', timeout: 300, cause: boom });
    expect(at).toBe(300);
  });

  test.each([
    [200, 100],
    [201, 200],
  ])('of %d begins no wait that would reach it', async (totalTimeout, at) => {
    const onRetry = jest.fn();
    const { runner, reasons } = setUp({ totalTimeout, onRetry });
    expect(await settle(runner.run(failing()))).toEqual({ error: boom, at });
    expect(onRetry).toHaveBeenCalledTimes(at / 100);
    expect(reasons).toEqual([at === 100 ? 'deadline' : 'exhausted']);
  });

  test('looks again after a slow onRetry', async () => {
    const { runner, reasons } = setUp({ totalTimeout: 150, onRetry: () => sleep(60) });
    expect(await settle(runner.run(failing()))).toEqual({ error: boom, at: 60 });
    expect(reasons).toEqual(['deadline']);
  });

  test('starts no attempt after a wait that overran', async () => {
    const task = failing();
    after(50, () => jest.spyOn(performance, 'now').mockReturnValue(1e9));
    expect((await settle(setUp({ totalTimeout: 150 }).runner.run(task))).error).toBe(boom);
    expect(task).toHaveBeenCalledTimes(1);
  });

  test('ignores a change of the wall clock', async () => {
    const runner = new BackOffRunner(new NoWaitingBackoffStrategy(3), { totalTimeout: 100 });
    expect(await runner.run(failing(2), { onRetry: () => clock.setSystemTime(1e12) })).toBe('ok');
  });

  test('ends the wait for an attempt that ignores an abort', async () => {
    const { runner, reasons } = setUp({ totalTimeout: 300, signal: abortAt(10) });
    expect(await settle(runner.run(never))).toEqual({ error: 'stop', at: 300 });
    expect(reasons).toEqual(['aborted']);
  });
});
