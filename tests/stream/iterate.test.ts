import { EventEmitter, once } from 'node:events';
import { Readable, Stream } from 'node:stream';
import { of } from 'rxjs';
import {
  AttemptTimeoutError,
  BackOffRunner,
  ConstantBackoffStrategy,
  DecorrelatedJitter,
  type IterateContext,
  NoWaitingBackoffStrategy,
} from '../../src/index.js';
import { after, libraryTimers, settle, sleep, useFakeClock } from '../support/clock.js';
import { abortAt, boom, collect, listenersOn, never, setUp } from '../support/tasks.js';

useFakeClock();

/** Rows 1 to `total`, failing after every `batch` rows. */
const rows = (total: number, batch = Infinity) =>
  jest.fn(function* ({ last = 0 }: IterateContext<number>) {
    for (let row = last + 1; row <= total; row++) {
      if (row > last + batch) throw boom;
      yield row;
    }
  });

/** An endless source, whose `return` is watched. */
function watched(next: () => Promise<number> = async () => 1) {
  const close = jest.fn(async () => ({ done: true as const, value: undefined }));
  const iterator = { next: async () => ({ value: await next() }), return: close };
  return { close, source: { [Symbol.asyncIterator]: () => iterator } };
}

test('20 rows that fail after every second one arrive once each, with 3 attempts', async () => {
  const open = rows(20, 2);
  const onSuccess = jest.fn();
  const outcome = await settle(collect(setUp({ onSuccess }).runner.iterate(open)));
  expect(outcome).toEqual({ value: Array.from({ length: 20 }, (_, index) => index + 1), at: 900 });
  expect(open.mock.calls.slice(0, 3).map(([{ attempt, last }]) => ({ attempt, last }))).toEqual([
    { attempt: 1 },
    { attempt: 2, last: 2 },
    { attempt: 2, last: 4 },
  ]);
  expect(onSuccess.mock.calls).toEqual([[{ attempt: 1, elapsed: 900 }]]);
});

test('with no progress the attempts run out', async () => {
  const open = rows(20, 0);
  const { runner, reasons } = setUp({ onSuccess: () => reasons.push('success') });
  expect(await settle(collect(runner.iterate(open)))).toEqual({ error: boom, at: 200 });
  expect(open).toHaveBeenCalledTimes(3);
  expect(reasons).toEqual(['exhausted']);
});

test('progress resets the previous delay', async () => {
  const strategy = new ConstantBackoffStrategy(100, 3, { jitter: new DecorrelatedJitter(() => 0.5) });
  expect((await settle(collect(new BackOffRunner(strategy).iterate(rows(3, 1))))).at).toBe(400);
});

test('a stream that fails after every item, with no waiting, lets timers run', async () => {
  const runner = new BackOffRunner(new NoWaitingBackoffStrategy(2));
  expect((await settle(collect(runner.iterate(rows(1_000, 1), { signal: abortAt(0) })))).error).toBe('stop');
});

test.each([
  ['an array', () => [1, undefined]],
  ['a promise of one', async () => [1, undefined]],
  ['an array of promises', () => [Promise.resolve(1), undefined]],
  [
    'an async iterable',
    async function* () {
      yield* [1, undefined];
    },
  ],
])('reads %s', async (_name, open) => {
  expect(await collect(setUp().runner.iterate<number | undefined>(open))).toEqual([1, undefined]);
});

test('a failure to open, or a rejected item, is retried', async () => {
  const run = setUp().runner.iterate(({ attempt }) => {
    if (attempt === 1) throw boom;
    return [attempt === 2 ? Promise.reject(boom) : 'ok'];
  });
  expect(await settle(collect(run))).toEqual({ value: ['ok'], at: 200 });
});

test.each([5, undefined])('a source of %p is a validation error, and is not retried', async (source) => {
  expect(await settle(collect(setUp().runner.iterate(() => source as never)))).toEqual({
    error: new TypeError(`source must be a new iterable; received ${source}`),
    at: 0,
  });
});

test('leaving the loop closes the source and is a success', async () => {
  const { source, close } = watched();
  const onSuccess = jest.fn();
  for await (const item of setUp({ onSuccess }).runner.iterate(() => source)) if (item) break;
  expect(close).toHaveBeenCalledTimes(1);
  expect(onSuccess).toHaveBeenCalledTimes(1);
});

test('a source with no return method can be left', async () => {
  const items = setUp().runner.iterate(async () => [1, 2]);
  await items.next();
  expect(await items.return()).toEqual({ done: true });
});

test('a source that ended is not closed again', async () => {
  const close = jest.fn();
  const source = { [Symbol.iterator]: () => ({ next: () => ({ done: true, value: 0 }), return: close }) };
  expect(await collect(setUp().runner.iterate(() => source))).toEqual([]);
  expect(close).not.toHaveBeenCalled();
});

test("an error in the loop's body is not retried", async () => {
  const { source, close } = watched();
  const outcome = await settle(
    collect(
      setUp().runner.iterate(() => source),
      () => Promise.reject(boom),
    ),
  );
  expect(outcome).toEqual({ error: boom, at: 0 });
  expect(close).toHaveBeenCalledTimes(1);
});

test.each(['attemptTimeout', 'totalTimeout'])(
  '%s applies to each item, and only while it is awaited',
  async (key) => {
    const run = setUp({ [key]: 50 }).runner.iterate(async function* ({ signal }) {
      for (let row = 0; row < 3; row++) yield await sleep(40).then(() => signal!.aborted);
    });
    const body = () => {
      expect(libraryTimers()).toBe(0);
      return sleep(500);
    };
    expect(await settle(collect(run, body))).toEqual({ value: [false, false, false], at: 1_620 });
  },
);

test('a later item that stalls aborts the signal that the source was opened with', async () => {
  const signals: AbortSignal[] = [];
  const run = setUp({ attemptTimeout: 50 }).runner.iterate<number>(async function* ({ signal, last }) {
    signals.push(signal!);
    yield last ? 2 : 1;
    if (!last) await never();
  });
  expect(await settle(collect(run))).toEqual({ value: [1, 2], at: 150 });
  expect(signals.map(({ reason }) => reason)).toEqual([new AttemptTimeoutError(50), undefined]);
});

test('a stalled source is closed, and a failure to close it is ignored', async () => {
  const { source, close } = watched(never);
  close.mockRejectedValue(boom);
  const { error } = await settle(collect(setUp({ attemptTimeout: 50 }).runner.iterate(() => source)));
  expect(error).toEqual(new AttemptTimeoutError(50));
  expect(close).toHaveBeenCalledTimes(3);
});

test('a stream that opens after its timeout is destroyed', async () => {
  const stream = Readable.from([1, 2]);
  await settle(collect(setUp({ totalTimeout: 50 }).runner.iterate(() => sleep(80).then(() => stream))));
  await new Promise(setImmediate);
  expect(stream.destroyed).toBe(true);
});

test('an abort between items reaches the source, closes it and ends the loop', async () => {
  const { source, close } = watched();
  const signal = abortAt(10);
  let given: AbortSignal | undefined;
  const { runner, reasons } = setUp({ signal, attemptTimeout: 500 });
  const outcome = await settle(
    collect(
      runner.iterate((context) => {
        given = context.signal;
        return source;
      }),
      () => sleep(30),
    ),
  );
  expect(outcome).toEqual({ error: 'stop', at: 30 });
  expect(given!.reason).toBe('stop');
  expect(close).toHaveBeenCalledTimes(1);
  expect(reasons).toEqual(['aborted']);
  expect(listenersOn(signal)).toBe(0);
});

test('retryIfResult judges each item, and a rejected one is not delivered', async () => {
  const retryIfResult = jest.fn((item: string, _attempt: number) => item === 'bad');
  const run = setUp().runner.iterate<string>(({ last }) => (last ? ['b', 'c'] : ['a', 'bad']), {
    retryIfResult,
  });
  expect(await settle(collect(run))).toEqual({ value: ['a', 'b', 'c'], at: 100 });
  expect(retryIfResult.mock.calls).toEqual([
    ['a', 1],
    ['bad', 1],
    ['b', 2],
    ['c', 1],
  ]);
});

test('retryIfResult is not called for an item that comes after its timeout', async () => {
  const retryIfResult = jest.fn((_item: string) => false);
  const items = setUp({ attemptTimeout: 50 }).runner.iterate<string>(
    ({ attempt }) => [attempt === 1 ? sleep(80).then(() => 'late') : 'in time'],
    { retryIfResult },
  );
  expect(await settle(collect(items))).toEqual({ value: ['in time'], at: 150 });
  expect(retryIfResult.mock.calls).toEqual([['in time', 2]]);
});

test.each(['return', 'throw'] as const)('%s() ends a wait that a pending next() is in', async (method) => {
  const { runner, reasons } = setUp();
  const items = runner.iterate(rows(5, 0));
  after(10, () => items[method](undefined).catch(() => {}));
  expect(await settle(items.next())).toEqual({ error: boom, at: 10 });
  expect(reasons).toEqual(['closed']);
});

test('leaving is a success even if the source then fails to close, but that failure is not hidden', async () => {
  const { source, close } = watched();
  close.mockRejectedValue(boom);
  const { runner, reasons } = setUp({ onSuccess: () => reasons.push('success') });
  const items = runner.iterate(() => source);
  await items.next();
  await expect(items.return()).rejects.toBe(boom);
  expect(reasons).toEqual(['success']);
  expect(close).toHaveBeenCalledTimes(1);
});

test('a web stream is read, and cancelled when it stalls', async () => {
  const cancel = jest.fn();
  const open = () => new ReadableStream({ start: (stream) => stream.enqueue('a'), cancel });
  const items = setUp({ totalTimeout: 50 }).runner.iterate(open);
  expect(await items.next()).toEqual({ done: false, value: 'a' });
  await settle(items.next());
  expect(cancel).toHaveBeenCalledTimes(1);
});

test('a Node stream is read, and destroyed when it stalls', async () => {
  const stream = new Readable({ objectMode: true, read() {} });
  stream.push('a');
  const items = setUp({ totalTimeout: 50 }).runner.iterate(() => stream);
  expect(await items.next()).toEqual({ done: false, value: 'a' });
  await settle(items.next());
  expect(stream.destroyed).toBe(true);
});

test('a failure from before the latest item is not the cause of a timeout', async () => {
  const run = setUp({ totalTimeout: 500 }).runner.iterate(async function* ({ attempt }) {
    if (attempt === 1) throw boom;
    yield 1;
    await never();
  });
  const { error, at } = await settle(collect(run));
  expect(error).not.toHaveProperty('cause');
  expect(at).toBe(600);
});

test('a generator that is handed over again after it failed is rejected, not taken as complete', async () => {
  const generator = rows(5, 2)({ attempt: 1, signal: new AbortController().signal, last: undefined });
  expect(await settle(collect(setUp().runner.iterate(async () => generator)))).toEqual({
    error: new TypeError('source must be a new iterable; received an object'),
    at: 100,
  });
});

test('a source that is both iterable and thenable is iterated, as by for await', async () => {
  const query = Object.assign(Promise.resolve('one page'), { [Symbol.iterator]: () => [1, 2].values() });
  expect(await collect(setUp().runner.iterate<unknown>(() => query))).toEqual([1, 2]);
});

test('return() during a stalled read closes the source at once, and aborts its signal', async () => {
  const cancel = jest.fn();
  let given: AbortSignal | undefined;
  const items = setUp({ attemptTimeout: 500 }).runner.iterate(({ signal }) => {
    given = signal;
    return new ReadableStream({ cancel });
  });
  after(10, () => items.return());
  expect(await settle(items.next())).toEqual({ value: { done: true }, at: 10 });
  expect(cancel).toHaveBeenCalledTimes(1);
  expect(given!.aborted).toBe(true);
});

test.each([0, 1, 2])('return() after %d calls of next() aborts no signal', async (calls) => {
  let given: AbortSignal | undefined;
  const items = setUp({ attemptTimeout: 500 }).runner.iterate(({ signal }) => {
    given = signal;
    return [1];
  });
  for (let call = 0; call < calls; call++) await items.next();
  expect(await items.return()).toEqual({ done: true });
  expect(Boolean(given?.aborted)).toBe(false);
});

test('an item that arrives after return() goes to its pending next(), and the run ends once', async () => {
  const { source, close } = watched(() => sleep(50).then(() => 1));
  const onSuccess = jest.fn();
  const items = setUp({ onSuccess }).runner.iterate(() => source);
  const { value } = await settle(Promise.all([items.next(), sleep(10).then(() => items.return())]));
  expect(value).toEqual([{ done: false, value: 1 }, { done: true }]);
  expect(close).toHaveBeenCalledTimes(1);
  expect(onSuccess).toHaveBeenCalledTimes(1);
});

test.each(['pipe', 'destroy'])(
  'a source with only a %s method is no Node stream, and is closed by return',
  async (method) => {
    const { source, close } = watched();
    const items = setUp().runner.iterate(() => ({ ...source, [method]: () => {} }));
    await items.next();
    await items.return();
    expect(close).toHaveBeenCalledTimes(1);
  },
);

test('an old-style stream, which has no destroy method, can be left', async () => {
  const items = setUp().runner.iterate(() => Object.assign(new Stream(), watched().source));
  await items.next();
  expect(await items.return()).toEqual({ done: true });
});

test('a reader that changes its rows does not move the place at which the source is opened again', async () => {
  const items = setUp().runner.iterate<{ id: number }>(function* ({ last }) {
    for (let id = (last?.id ?? 0) + 1; id <= 6; id++) {
      if (id === 3 && !last) throw boom;
      yield { id };
    }
  });
  const { value } = await settle(collect(items, (row) => (row.id += 100)));
  expect(value!.map(({ id }) => id)).toEqual([101, 102, 103, 104, 105, 106]);
});

test('a source that ends without an error on abort is no success', async () => {
  const { runner, reasons } = setUp({ signal: abortAt(10) });
  const items = runner.iterate(async function* () {
    yield 1;
    await sleep(20);
  });
  expect(await settle(collect(items))).toEqual({ error: 'stop', at: 20 });
  expect(reasons).toEqual(['aborted']);
});

test('an Observable as the source is a validation error that names the operator', async () => {
  const { error } = await settle(collect(setUp().runner.iterate(() => of(1) as never)));
  expect(error).toHaveProperty('message', expect.stringMatching(/^open returned an Observable.*withBackoff/));
});

test("the time that the loop's body takes is not missing from the deadline of a retry", async () => {
  const items = setUp({ totalTimeout: 150 }).runner.iterate(rows(2, 1));
  expect((await settle(collect(items, () => sleep(500)))).value).toEqual([1, 2]);
});

test('a reader that leaves after an item from a second opening has succeeded at attempt 1', async () => {
  const onSuccess = jest.fn();
  const items = setUp({ onSuccess }).runner.iterate(({ attempt }) =>
    attempt === 1 ? Promise.reject(boom) : [1],
  );
  await settle(items.next());
  await items.return();
  expect(onSuccess).toHaveBeenCalledWith(expect.objectContaining({ attempt: 1 }));
});

test('return() ends a stalled generator through its signal, with no option set', async () => {
  const items = setUp().runner.iterate(async function* ({ signal }) {
    yield 1;
    await once(new EventEmitter(), 'row', { signal });
  });
  await items.next();
  const ends = Promise.all([items.next(), sleep(10).then(() => items.return())]);
  expect(await settle(ends)).toEqual({ value: [{ done: true }, { done: true }], at: 10 });
});

test('it resumes after an instance with private fields that the loop has changed', async () => {
  class Row {
    #id;
    seen = false;
    constructor(id: number) {
      this.#id = id;
    }
    get id() {
      return this.#id;
    }
  }
  const items = setUp().runner.iterate<Row>(function* ({ last }) {
    yield new Row((last?.id ?? 0) + 1);
    if (!last) throw boom;
  });
  const { value } = await settle(collect(items, (row) => (row.seen = true)));
  expect(value!.map(({ id }) => id)).toEqual([1, 2]);
});
