import { of } from 'rxjs';
import {
  BackOffRunner,
  ConstantBackoffStrategy,
  DecorrelatedJitter,
  ExponentialBackoffStrategy,
  NoWaitingBackoffStrategy,
} from '../../src/index.js';
import { after, clock, libraryTimers, outcomeOf, settle, time, useFakeClock } from '../support/clock.js';
import { boom, collect, exact, failing, setUp } from '../support/tasks.js';

useFakeClock();

test('a first-try success needs no timer and no signal', async () => {
  const task = failing(0);
  expect(await setUp().runner.run(task)).toBe('ok');
  expect(task.mock.calls).toEqual([[{ attempt: 1, signal: expect.any(AbortSignal) }]]);
});

test('maxAttempts counts calls, and no wait follows the last', async () => {
  const calls: number[][] = [];
  const { runner, reasons } = setUp({}, new ExponentialBackoffStrategy(100, 5, exact));
  const outcome = await settle(
    runner.run(({ attempt }) => {
      calls.push([attempt, time()]);
      throw attempt;
    }),
  );
  expect(calls).toEqual([
    [1, 0],
    [2, 100],
    [3, 300],
    [4, 700],
    [5, 1500],
  ]);
  expect(outcome).toEqual({ error: 5, at: 1500 });
  expect(reasons).toEqual(['exhausted']);
});

test.each(['text', null, undefined, NaN, 0, Object.freeze({ code: 1 })])(
  'a thrown %p comes back unchanged',
  async (thrown) => {
    const { runner, reasons } = setUp();
    const outcome = await settle(runner.run(() => Promise.reject(thrown)));
    expect(outcome).toStrictEqual({ error: thrown, at: 200 });
    expect(outcome.error).toBe(thrown);
    expect(reasons).toEqual(['exhausted']);
  },
);

test('a run that exhausts a shared runner takes nothing from the next', async () => {
  const { runner } = setUp();
  await settle(runner.run(failing()));
  expect(await settle(runner.run(failing(2)))).toEqual({ value: 'ok', at: 400 });
});

test('concurrent runs each have their own previous delay', async () => {
  const strategy = new ConstantBackoffStrategy(100, 4, { jitter: new DecorrelatedJitter(() => 0.5) });
  const runner = new BackOffRunner(strategy);
  const { value } = await settle(
    Promise.all([outcomeOf(runner.run(failing(3))), outcomeOf(runner.run(failing(2)))]),
  );
  expect(value!.map(({ at }) => at)).toEqual([200 + 350 + 575, 200 + 350]);
});

test('50 attempts with no waiting finish under a clock that is never advanced', async () => {
  const task = failing();
  await expect(new BackOffRunner(new NoWaitingBackoffStrategy(50)).run(task)).rejects.toBe(boom);
  expect(task).toHaveBeenCalledTimes(50);
});

test('an endless loop with no waiting lets timers run', async () => {
  const task = failing(1_000);
  const runner = new BackOffRunner(new NoWaitingBackoffStrategy(Infinity));
  after(0, () => runner.close());
  expect((await settle(runner.run(task))).error).toBe(boom);
  expect(task).toHaveBeenCalledTimes(50);
});

test.each([
  [undefined, true],
  [true, false],
])('with unref %s, timers that keep the process alive: %s', async (unref, referenced) => {
  const spy = jest.spyOn(globalThis, 'setTimeout');
  const outcome = outcomeOf(setUp({ unref, totalTimeout: 500 }).runner.run(failing(1)));
  await clock.tickAsync(1);
  const [attemptTimer, ...waitTimers] = spy.mock.results.map(({ value }) => value.hasRef());
  expect(attemptTimer).toBe(true);
  expect(waitTimers).toEqual([referenced, referenced]);
  spy.mockRestore();
  await settle(outcome);
});

test('with no timeout, the only timer is that of the wait', async () => {
  const spy = jest.spyOn(globalThis, 'setTimeout');
  await settle(setUp({ retryIfResult: () => false }).runner.run(failing(1)));
  expect(spy.mock.calls.map(([, delay]) => delay)).toEqual([100]);
});

test('a success does not read the clock unless a hook or a deadline needs it', async () => {
  const spy = jest.spyOn(performance, 'now');
  const runner = new BackOffRunner(new NoWaitingBackoffStrategy(2));
  await runner.run(failing(0));
  for await (const item of runner.iterate(() => [1])) expect(item).toBe(1);
  expect(spy).not.toHaveBeenCalled();
});

test('with only an onGiveUp hook, a success reads the clock at its start, and not for each item', async () => {
  const spy = jest.spyOn(performance, 'now');
  await collect(setUp().runner.iterate(() => [1, 2, 3]));
  expect(spy).toHaveBeenCalledTimes(1);
});

test('with no callback to await, a task that throws at once is in its wait when run returns', async () => {
  const run = setUp().runner.run(({ attempt }) => attempt > 1 || JSON.parse(''));
  expect(libraryTimers()).toBe(1);
  expect(await settle(run)).toEqual({ value: true, at: 100 });
});

test.each(['name', 'cause', 'message', 'status'])(
  'an error whose %s getter throws is retried, and comes back',
  async (key) => {
    const thrown = Object.defineProperty({}, key, { get: () => JSON.parse('') });
    const { error, at } = await settle(setUp().runner.run(failing(Infinity, thrown)));
    expect(error === thrown).toBe(true);
    expect(at).toBe(200);
  },
);

test('a runner works behind a Proxy, and shows no policy', async () => {
  const { runner } = setUp();
  expect(await new Proxy(runner, {}).with({}).run(failing(0))).toBe('ok');
  expect({ ...runner }).toEqual({});
});

test('so it does behind one that wraps the objects that it hands out', async () => {
  const observed = new Proxy(setUp().runner, {
    get(target, key) {
      const value = Reflect.get(target, key);
      return typeof value === 'object' ? new Proxy(value, {}) : value;
    },
  });
  expect(await settle(observed.run(failing(1)))).toEqual({ value: 'ok', at: 100 });
});

describe('an Observable', () => {
  test('is no success but a TypeError that names the operator, regardless of the filters', async () => {
    const { runner, reasons } = setUp({ retryIf: () => true, onSuccess: () => reasons.push('success') });
    expect(await settle(runner.run(() => of(1)))).toEqual({
      error: new TypeError(
        'The task returned an Observable. Pipe it through withBackoff from backoff-runner/rxjs, or return firstValueFrom() of it',
      ),
      at: 0,
    });
    expect(reasons).toEqual(['not-retryable']);
  });

  test('is a value like any other when a promise delivers it', async () => {
    const observable = of(1);
    expect(await setUp().runner.run(async () => observable)).toBe(observable);
  });

  test.each([
    ['a stream', { pipe() {} }],
    ['a client that can subscribe', { subscribe() {} }],
    [
      'settings that refuse unknown keys',
      new Proxy({}, { get: (_, key) => key !== 'then' && JSON.parse('') }),
    ],
    ['a query that can also be awaited', Object.assign(Promise.resolve({}), { pipe() {}, subscribe() {} })],
  ])('is not confused with %s', async (_name, value) => {
    const result = await setUp().runner.run<unknown>(() => value);
    expect(Object.is(result, await value)).toBe(true);
  });
});

describe('wrap', () => {
  test('passes this and the arguments, with nothing appended', async () => {
    const fn = jest.fn().mockRejectedValueOnce(boom).mockReturnValue('ok');
    const object = { method: setUp().runner.wrap(fn) };
    expect(await settle(object.method(1, 2))).toEqual({ value: 'ok', at: 100 });
    expect(fn.mock.calls).toEqual([
      [1, 2],
      [1, 2],
    ]);
    expect(fn.mock.contexts).toEqual([object, object]);
  });

  test('takes options of its own', async () => {
    expect(await settle(setUp().runner.wrap(failing(), { retryIf: () => false })())).toEqual({
      error: boom,
      at: 0,
    });
  });
});

describe('layers of options', () => {
  test('a later value overrides, undefined does not, and the parent stays as it was', async () => {
    const names: unknown[] = [];
    const { runner } = setUp({ name: 'parent', onSuccess: ({ name }) => names.push(name) });
    await runner.with({ name: 'child' }).run(failing(0));
    await runner.with({ name: 'child' }).run(failing(0), { name: 'run' });
    await runner.run(failing(0), { name: undefined, signal: undefined });
    expect(names).toEqual(['child', 'run', 'parent']);
  });

  test('hooks add up, earliest first', async () => {
    const log: string[] = [];
    const hooks = (layer: string) => ({
      onRetry: () => log.push(`${layer} retry`),
      onSuccess: () => log.push(`${layer} success`),
    });
    await settle(setUp(hooks('runner')).runner.run(failing(1), hooks('run')));
    expect(log).toEqual(['runner retry', 'run retry', 'runner success', 'run success']);
  });
});
