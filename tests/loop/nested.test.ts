import {
  AttemptTimeoutError,
  BackOffRunner,
  executeExponentialBackoff,
  giveUpOf,
  NoWaitingBackoffStrategy,
  PermanentError,
} from '../../src/index.js';
import { settle, sleep, useFakeClock } from '../support/clock.js';
import { abortAt, failing, never, setUp } from '../support/tasks.js';

useFakeClock();

const noWaiting = (attempts: number) => new BackOffRunner(new NoWaitingBackoffStrategy(attempts));
const alwaysFails = () => jest.fn(() => Promise.reject(new Error('Down')));
const wrapped = (cause: unknown) => Promise.reject(new Error('Wrapped', { cause }));

describe('what an inner run found permanent', () => {
  const refuses = (cause: unknown = new Error('Refused')) =>
    jest.fn(() => Promise.reject(new PermanentError(cause)));

  test('stays permanent through every layer, regardless of their filters', async () => {
    const task = refuses();
    const outer = setUp({ retryIf: () => true, allowOverlap: true });
    const middle = setUp({ allowOverlap: true }).runner;
    await settle(outer.runner.run(() => middle.run(() => setUp().runner.run(task))));
    expect(task).toHaveBeenCalledTimes(1);
    expect(outer.reasons).toEqual(['not-retryable']);
  });

  test('stays permanent as the cause of another error', async () => {
    const task = refuses();
    const { error } = await settle(setUp().runner.run(() => setUp().runner.run(task).catch(wrapped)));
    expect(error).toHaveProperty('message', 'Wrapped');
    expect(task).toHaveBeenCalledTimes(1);
  });

  test.each([
    ['an error', new Error('Refused')],
    ['a string', 'Refused'],
  ])(
    'stays permanent if it is %s that each call throws again, and the inner run begins late',
    async (_name, cause) => {
      const task = refuses(cause);
      const { runner } = setUp();
      for (const calls of [1, 2]) {
        await settle(runner.run(() => sleep(5).then(() => setUp().runner.run(task))));
        expect(task).toHaveBeenCalledTimes(calls);
      }
    },
  );

  test.each([
    ['a new error, from a run that began late', () => new Error('Refused'), 5],
    ['a string, from a run that began at once', () => 'Refused', 0],
  ])('stays permanent after a slow clean-up: %s', async (_name, cause, start) => {
    const task = refuses(cause());
    const outer = async () => {
      if (start) await sleep(start);
      await setUp()
        .runner.run(task)
        .finally(() => sleep(50));
    };
    await settle(setUp().runner.run(outer));
    expect(task).toHaveBeenCalledTimes(1);
  });

  describe.each([
    ['an error', new Error('Refused')],
    ['a string', 'Refused'],
    ['undefined', undefined],
  ])('with %s that every call throws', (_name, cause) => {
    const inner = (task: () => unknown) => sleep(5).then(() => setUp().runner.run(task));
    const refusing = () => jest.fn(() => Promise.reject(new PermanentError(cause)));

    test.each<[string, (task: () => unknown) => unknown]>([
      ['after a slow clean-up', (task) => inner(task).finally(() => sleep(50))],
      ['inside Promise.any', (task) => Promise.any([Promise.reject(new Error('Down')), inner(task)])],
      ['inside Promise.any, wrapped', (task) => Promise.any([inner(task)]).catch(wrapped)],
      [
        'though another run gives up with it meanwhile',
        (task) =>
          inner(task).finally(() =>
            noWaiting(1)
              .run(() => Promise.reject(cause))
              .catch(() => {}),
          ),
      ],
    ])('stays permanent %s', async (_when, outer) => {
      const task = refusing();
      for (const calls of [1, 2]) {
        await settle(setUp().runner.run(async () => outer(task)));
        expect(task).toHaveBeenCalledTimes(calls);
      }
    });
  });

  test('is remembered for the latest thousand strings', async () => {
    const refuse = (text: string) =>
      noWaiting(1)
        .run(refuses(text))
        .catch(() => {});
    async function callsAfter(others: number) {
      const task = jest.fn(async () => {
        await refuse('First');
        for (let other = 0; other < others; other++) await refuse(`Other ${other}`);
        throw 'First';
      });
      await settle(noWaiting(2).run(task));
      return task.mock.calls.length;
    }
    expect(await callsAfter(999)).toBe(1);
    expect(await callsAfter(1_000)).toBe(2);
  });

  test('stays permanent if the task throws it as it stops after a timeout', async () => {
    const task = jest.fn(() => sleep(60).then(refuses()));
    await settle(setUp({ attemptTimeout: 50 }).runner.run(task));
    expect(task).toHaveBeenCalledTimes(1);
  });

  test("is not what an inner filter rejected, which may be the outer run's to retry", async () => {
    const task = alwaysFails();
    await settle(setUp().runner.run(() => setUp({ retryIf: () => false }).runner.run(task)));
    expect(task).toHaveBeenCalledTimes(3);
  });

  test('does not hold for a fallback that fails in its own way', async () => {
    const fallback = alwaysFails();
    await settle(setUp().runner.run(() => setUp().runner.run(refuses()).catch(fallback)));
    expect(fallback).toHaveBeenCalledTimes(3);
  });

  test('stays permanent behind an abort that came as the task failed', async () => {
    let calls = 0;
    const outer = () => {
      const controller = new AbortController();
      const task = () => {
        calls++;
        controller.abort(new Error('Too slow'));
        throw new PermanentError('Refused');
      };
      return setUp().runner.run(task, { signal: controller.signal });
    };
    await settle(setUp().runner.run(outer));
    expect(calls).toBe(1);
  });
});

describe.each(['attemptTimeout', 'totalTimeout'])("an inner wrap's %s", (key) => {
  test.each([
    { inner: false, outer: false, calls: 1 },
    { inner: false, outer: true, calls: 3 },
    { inner: true, outer: false, calls: 3 },
  ])('with allowOverlap $inner inside and $outer outside makes $calls calls', async (scenario) => {
    const fn = jest.fn(never);
    const inner = noWaiting(1).wrap(fn, { [key]: 50, allowOverlap: scenario.inner });
    await settle(setUp({ allowOverlap: scenario.outer, retryIf: () => true }).runner.run(() => inner()));
    expect(fn).toHaveBeenCalledTimes(scenario.calls);
  });
});

test('a non-retryable timeout stays non-retryable through a layer in between', async () => {
  const fn = jest.fn(never);
  const middle = setUp().runner.wrap(setUp().runner.wrap(fn, { attemptTimeout: 50 }));
  const { error } = await settle(setUp().runner.run(() => middle()));
  expect(error).toBeInstanceOf(AttemptTimeoutError);
  expect(fn).toHaveBeenCalledTimes(1);
});

test.each([
  [false, 1],
  [true, 3],
])("it is seen though the outer run's timeout came first (allowOverlap: %s)", async (allowOverlap, calls) => {
  const fn = jest.fn(never);
  const { runner } = setUp({ attemptTimeout: 50 });
  const inner = runner.wrap(fn);
  // The last inner run outlives the outer by an instant.
  await settle(runner.run(() => inner(), { allowOverlap }).catch(() => sleep(1)));
  expect(fn).toHaveBeenCalledTimes(calls);
});

test('it is seen though the inner run was aborted meanwhile', async () => {
  const fn = jest.fn(never);
  const inner = () =>
    setUp({ attemptTimeout: 50, signal: abortAt(10, new Error('Too slow')) }).runner.wrap(fn)();
  await settle(setUp().runner.run(inner));
  expect(fn).toHaveBeenCalledTimes(1);
});

describe('attempts', () => {
  test('three layers of one runner make maxAttempts calls in all', async () => {
    const task = alwaysFails();
    const runner = noWaiting(5);
    const { error } = await settle(runner.run(() => runner.with({}).run(() => runner.wrap(task)())));
    expect(task).toHaveBeenCalledTimes(5);
    expect(giveUpOf(error)).toEqual({ name: undefined, attempts: 5, reason: 'exhausted' });
  });

  test.each([
    ['a new error', alwaysFails],
    ['a reused error', () => failing()],
  ])(
    "the time that an inner run spends retrying %s doesn't count towards resetAfter",
    async (_name, create) => {
      const task = create();
      const inner = setUp().runner;
      await settle(setUp({ resetAfter: 150 }).runner.run(() => sleep(1).then(() => inner.run(task))));
      expect(task).toHaveBeenCalledTimes(9);
    },
  );

  test('the time until its first failure does', async () => {
    const task = jest.fn(() => sleep(task.mock.calls.length === 7 ? 150 : 0).then(alwaysFails()));
    const inner = setUp().runner;
    await settle(setUp({ resetAfter: 150 }).runner.run(() => inner.run(task)));
    expect(task).toHaveBeenCalledTimes(15);
  });

  test('with a new error each time, they are shared though the task starts the inner run later', async () => {
    const { runner } = setUp();
    const task = alwaysFails();
    await settle(runner.run(() => sleep(5).then(() => runner.run(task))));
    expect(task).toHaveBeenCalledTimes(3);
  });

  test('with a reused error, they are shared if the task starts the inner run at once', async () => {
    const task = failing();
    const runner = noWaiting(5);
    await settle(runner.run(() => runner.run(task)));
    expect(task).toHaveBeenCalledTimes(5);
  });

  test('runners derived from one count together, also through a wrapping error', async () => {
    const task = alwaysFails();
    const runner = noWaiting(5);
    const inner = runner.with({ name: 'inner' }).with({});
    await settle(runner.with({ name: 'outer' }).run(() => inner.run(task).catch(wrapped)));
    expect(task).toHaveBeenCalledTimes(5);
  });

  test('an inner run that stops early leaves the rest to the outer', async () => {
    const task = alwaysFails();
    const runner = noWaiting(6);
    const attempts: number[] = [];
    const outer = runner.run(({ attempt }) => {
      attempts.push(attempt);
      return runner.run(task, { retryIf: (_error, inner) => inner < 2 });
    });
    await settle(outer);
    expect(attempts).toEqual([1, 3, 5]);
    expect(task).toHaveBeenCalledTimes(6);
  });

  test("an inner run that made no attempt still costs the outer's", async () => {
    const runner = noWaiting(3);
    const outer = jest.fn(() => runner.run(never, { signal: AbortSignal.abort(new Error('Too slow')) }));
    await settle(runner.run(outer));
    expect(outer).toHaveBeenCalledTimes(3);
  });

  test.each([
    ['separate runners', (task: () => Promise<never>) => noWaiting(2).run(task)],
    [
      'a runner and the one-call form',
      (task: () => Promise<never>) => executeExponentialBackoff(task, { maxAttempts: 2 }),
    ],
  ])('%s multiply', async (_name, inner) => {
    const task = alwaysFails();
    await settle(noWaiting(3).run(() => inner(task)));
    expect(task).toHaveBeenCalledTimes(6);
  });
});

describe.each([
  ['an error object', () => new Error('Down')],
  ['a string', () => 'Down'],
])('runs that merely share %s', (_name, create) => {
  test('keep their own counts, one after the other', async () => {
    const task = failing(Infinity, create());
    const { runner } = setUp();
    await settle(runner.run(task));
    await settle(runner.run(task));
    expect(task).toHaveBeenCalledTimes(6);
  });

  test('keep their own counts, side by side', async () => {
    const error = create();
    const tasks = Array.from({ length: 4 }, () => failing(Infinity, error));
    const { runner } = setUp();
    await settle(Promise.allSettled(tasks.map((task) => runner.run(task))));
    for (const task of tasks) expect(task).toHaveBeenCalledTimes(3);
  });

  test('keep their own counts when one begins and ends during an attempt of the other', async () => {
    const error = create();
    const slow = jest.fn(() => sleep(201).then(() => Promise.reject(error)));
    const { runner } = setUp();
    await settle(Promise.allSettled([runner.run(slow), runner.run(failing(Infinity, error))]));
    expect(slow).toHaveBeenCalledTimes(3);
  });

  test('do not take over a permanent failure from the past', async () => {
    const error = create();
    const { runner } = setUp();
    await settle(runner.run(failing(1, new PermanentError(error))));
    const task = failing(1, error);
    const withAnotherRun = () => runner.run(() => 1).then(() => task());
    expect((await settle(runner.run(withAnotherRun))).value).toBe('ok');
  });
});
