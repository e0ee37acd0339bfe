import { type AttemptContext, AttemptTimeoutError } from '../../src/index.js';
import { clock, outcomeOf, settle, sleep, useFakeClock } from '../support/clock.js';
import { boom, collect, listenersOn, never, setUp } from '../support/tasks.js';

useFakeClock();

describe.each([
  ['read at once', (context: AttemptContext) => ({ ...context })],
  ['read late', (context: AttemptContext) => context],
])('the signal of a failed attempt, %s', (_name, keep) => {
  function start(attempt: () => Promise<never> = () => Promise.reject(boom)) {
    const caller = new AbortController();
    const contexts: AttemptContext[] = [];
    const run = setUp({ attemptTimeout: 50, signal: caller.signal }).runner.run((context) => {
      contexts.push(keep(context));
      return attempt();
    });
    return { caller, contexts, run: outcomeOf(run) };
  }

  test('is aborted when the next attempt starts, so that its other requests end', async () => {
    const { contexts, run } = start();
    await clock.tickAsync(100);
    expect(contexts.map(({ signal }) => signal.aborted)).toEqual([true, false]);
    await settle(run);
  });

  test("still follows the caller's if it was the last", async () => {
    const { caller, contexts, run } = start();
    await settle(run);
    const { signal } = contexts.at(-1)!;
    expect(signal.aborted).toBe(false);
    caller.abort('stop');
    expect(signal.reason).toBe('stop');
    expect(listenersOn(caller.signal)).toBe(0);
  });

  test('keeps the reason of its timeout', async () => {
    const { caller, contexts, run } = start(never);
    await settle(run);
    caller.abort('stop');
    for (const { signal } of contexts) expect(signal.reason).toBeInstanceOf(AttemptTimeoutError);
  });

  test('receives an abort during the wait', async () => {
    const { caller, contexts, run } = start();
    await settle(Promise.all([run, sleep(10).then(() => caller.abort('stop'))]));
    expect(contexts.map(({ signal }) => signal.reason)).toEqual(['stop']);
  });
});

test('a context can be read through a Proxy, or one made from it', async () => {
  await setUp({ attemptTimeout: 50 }).runner.run((context) => {
    expect(new Proxy(context, {}).signal).toBeInstanceOf(AbortSignal);
    expect(Object.create(context).signal).toBe(context.signal);
  });
  expect.assertions(3);
});

test('so can one behind a Proxy that binds each function, as tracers do', async () => {
  const binding = {
    get: (target: object, key: PropertyKey) =>
      Reflect.get(target, key)?.bind?.(target) ?? Reflect.get(target, key),
  };
  const signal = await setUp({ attemptTimeout: 50 }).runner.run(
    (context) => new Proxy<AttemptContext>(context, binding).signal,
  );
  expect(signal).toBeInstanceOf(AbortSignal);
});

test('and one behind a Proxy that also runs its getters on itself', async () => {
  const binding: ProxyHandler<AttemptContext> = {
    get(target, key, proxy) {
      const value = Reflect.get(target, key, proxy);
      return typeof value === 'function' ? value.bind(target) : value;
    },
  };
  const signal = await setUp({ attemptTimeout: 50 }).runner.run(
    (context) => new Proxy(context, binding).signal,
  );
  expect(signal).toBeInstanceOf(AbortSignal);
});

test.each(['text', null])("an attempt that returns %p still follows the caller's signal", async (value) => {
  const caller = new AbortController();
  let given: AbortSignal | undefined;
  const run = setUp({ attemptTimeout: 50, signal: caller.signal }).runner.run(({ signal }) => {
    given = signal;
    return value;
  });
  expect(await run).toBe(value);
  caller.abort('stop');
  expect(given!.reason).toBe('stop');
});

test('a source leaves one entry for the garbage collector, however many items it has', async () => {
  const register = jest.spyOn(FinalizationRegistry.prototype, 'register');
  const { runner } = setUp({ signal: new AbortController().signal });
  await collect(runner.iterate(({ signal }) => [signal, signal, signal]));
  expect(register).toHaveBeenCalledTimes(1);
});

describe('where all that is held weakly has been collected', () => {
  beforeEach(() => jest.spyOn(WeakRef.prototype, 'deref').mockReturnValue(undefined));

  function setUpCaller() {
    const caller = new AbortController();
    return { caller, runner: setUp({ attemptTimeout: 500, signal: caller.signal }).runner };
  }

  test("the caller's signal has let go of the last attempt of a failed run", async () => {
    const { caller, runner } = setUpCaller();
    const { error } = await settle(runner.run(({ signal }) => Promise.reject(signal)));
    caller.abort();
    expect(error).toHaveProperty('aborted', false);
  });

  test('it has let go of a signal that was first read after the run', async () => {
    const { caller, runner } = setUpCaller();
    const { signal } = await runner.run((context) => context);
    caller.abort();
    expect(signal.aborted).toBe(false);
  });

  test('it still reaches a running attempt', async () => {
    const { caller, runner } = setUpCaller();
    const run = runner.run(({ signal }) => sleep(20).then(() => signal.reason));
    caller.abort('stop');
    expect((await settle(run)).value).toBe('stop');
  });

  test('it still reaches a source that first reads its signal for a later item', async () => {
    const { caller, runner } = setUpCaller();
    let given: AbortSignal | undefined;
    const items = runner.iterate(async function* (context) {
      yield 1;
      given = context.signal;
      await sleep(20);
    });
    await settle(Promise.allSettled([collect(items), sleep(10).then(() => caller.abort('stop'))]));
    expect(given!.reason).toBe('stop');
  });

  test.each([
    ['has let go of a source that nobody is reading', 1, false],
    ['still reaches a source that is being read', 2, true],
  ])('it %s', async (_name, reads, isReached) => {
    const { caller, runner } = setUpCaller();
    let given: AbortSignal | undefined;
    const items = runner.iterate(async function* ({ signal }) {
      given = signal;
      yield 1;
      await sleep(20);
    });
    const reading = Promise.allSettled(Array.from({ length: reads }, () => items.next()));
    await clock.tickAsync(10);
    caller.abort();
    expect(given!.aborted).toBe(isReached);
    await settle(reading);
  });
});
