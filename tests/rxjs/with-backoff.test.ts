import {
  concat,
  defer,
  EMPTY,
  finalize,
  firstValueFrom,
  lastValueFrom,
  NEVER,
  Observable,
  of,
  range,
  Subject,
  take,
  tap,
  throwError,
  toArray,
} from 'rxjs';
import {
  AttemptTimeoutError,
  BackOffRunner,
  NoWaitingBackoffStrategy,
  giveUpOf,
  PermanentError,
  RejectedResultError,
  type RunnerOptions,
} from '../../src/index.js';
import { withBackoff } from '../../src/rxjs/index.js';
import { after, clock, libraryTimers, settle, sleep, useFakeClock } from '../support/clock.js';
import { abortAt, boom, listenersOn, setUp } from '../support/tasks.js';

useFakeClock();

const fails = throwError(() => boom);
const late = <T>(ms: number, value: T) => defer(() => sleep(ms).then(() => value));
const collectValues = <T>(source: Observable<T>) => settle(lastValueFrom(source.pipe(toArray())));

/** Gives each subscription the next of `attempts`, and then the last again. */
function scripted<T>(...attempts: Observable<T>[]) {
  const counts = { subscribed: 0, open: 0 };
  const source = defer(() => {
    counts.open++;
    return (attempts[counts.subscribed++] ?? attempts.at(-1)!).pipe(finalize(() => counts.open--));
  });
  return { source, counts };
}

/** The operator, and the ways in which its runs ended. */
function operator<T>(options: RunnerOptions<T> = {}) {
  const { runner, reasons } = setUp({ onSuccess: () => reasons.push('success') });
  return { retry: withBackoff<T>(runner, options), endings: reasons, runner };
}

test('it subscribes again after each error, and every value passes through', async () => {
  const { source } = scripted(concat(of(1), fails), fails, of(2, 3));
  const { retry, endings } = operator();
  expect(await collectValues(source.pipe(retry))).toEqual({ value: [1, 2, 3], at: 200 });
  expect(endings).toEqual(['success']);
});

test('it needs no option', async () => {
  const retry = withBackoff(new BackOffRunner(new NoWaitingBackoffStrategy(2)));
  expect(await lastValueFrom(scripted(fails, of(1)).source.pipe(retry))).toBe(1);
});

test('values do not reset the count, and the last error comes back unchanged', async () => {
  const { source, counts } = scripted(concat(of('hello'), fails));
  const { error } = await collectValues(source.pipe(withBackoff(setUp().runner)));
  expect(error).toBe(boom);
  expect(giveUpOf(error)).toMatchObject({ attempts: 3, reason: 'exhausted' });
  expect(counts).toEqual({ subscribed: 3, open: 0 });
});

test('resetAfter does', async () => {
  const healthy = concat(late(50, 'tick'), fails);
  const { source } = scripted(healthy, healthy, healthy, healthy, EMPTY);
  expect((await collectValues(source.pipe(operator({ resetAfter: 50 }).retry))).value).toHaveLength(4);
});

test.each([
  ['a refusal', { status: 400 }],
  ['a PermanentError', new PermanentError({ status: 400 })],
])('%s is not retried', async (_name, error) => {
  const source = throwError(() => error).pipe(operator().retry);
  expect(await collectValues(source)).toEqual({ error: { status: 400 }, at: 0 });
});

test('nothing happens until there is a subscriber, and each has a run of its own', async () => {
  const { source, counts } = scripted(fails);
  const retried = source.pipe(operator().retry);
  expect(counts.subscribed).toBe(0);
  await settle(Promise.allSettled([lastValueFrom(retried), lastValueFrom(retried)]));
  expect(counts.subscribed).toBe(6);
});

test('it subscribes at once, and a value passes in the same tick', () => {
  const subject = new Subject<number>();
  const next = jest.fn();
  subject.pipe(operator().retry).subscribe(next);
  subject.next(1);
  expect(next.mock.calls).toEqual([[1]]);
});

test('it counts with the run around it', async () => {
  const { source, counts } = scripted(throwError(() => new Error('Down')));
  const { retry, runner } = operator();
  await settle(runner.run(() => firstValueFrom(source.pipe(retry))));
  expect(counts.subscribed).toBe(3);
});

describe('unsubscribing', () => {
  test.each([
    ['an attempt', NEVER],
    ['a wait', fails],
    ['a wait that follows a value', concat(of(1), fails)],
  ])('cancels %s', async (_name, attempt) => {
    const { source, counts } = scripted<unknown>(attempt);
    const { retry, endings } = operator({ attemptTimeout: 500 });
    const subscription = source.pipe(retry).subscribe();
    await clock.tickAsync(50);
    subscription.unsubscribe();
    expect(counts).toEqual({ subscribed: 1, open: 0 });
    await clock.tickAsync(0);
    expect(libraryTimers()).toBe(0);
    expect(endings).toEqual(['aborted']);
  });

  test("is no success for the sake of an earlier attempt's value", async () => {
    const { retry, endings } = operator();
    const subscription = scripted(concat(of(1), fails), NEVER)
      .source.pipe(retry)
      .subscribe();
    await clock.tickAsync(150);
    subscription.unsubscribe();
    await clock.tickAsync(0);
    expect(endings).toEqual(['aborted']);
  });

  test('reports to onGiveUp why an attempt ended', async () => {
    const onGiveUp = jest.fn();
    NEVER.pipe(operator({ onGiveUp }).retry).subscribe().unsubscribe();
    await clock.tickAsync(0);
    expect(onGiveUp.mock.calls[0][0].error).toMatchObject({
      name: 'AbortError',
      message: 'The subscriber has left',
    });
  });

  test('in the very tick of an error starts no retry', async () => {
    const { source, counts } = scripted(concat(of(1), fails));
    source.pipe(operator().retry).subscribe().unsubscribe();
    await clock.runAllAsync();
    expect(counts.subscribed).toBe(1);
  });

  test('before the run begins starts no attempt', async () => {
    const { source, counts } = scripted(of(1));
    const { retry, endings } = operator();
    new Observable((subscriber) => {
      subscriber.complete();
      return source.pipe(retry).subscribe(subscriber);
    }).subscribe();
    await clock.tickAsync(0);
    expect(counts.subscribed).toBe(0);
    expect(endings).toEqual(['aborted']);
  });

  test('with a value in hand, as firstValueFrom does, is a success', async () => {
    const { source, counts } = scripted(fails, concat(of(1), NEVER));
    const { retry, endings } = operator({ attemptTimeout: 500 });
    const first = firstValueFrom(source.pipe(retry));
    await clock.runAllAsync();
    expect(await first).toBe(1);
    expect(endings).toEqual(['success']);
    expect(counts.open).toBe(0);
  });

  test('stops a synchronous source in its stride', async () => {
    const produced = jest.fn();
    await lastValueFrom(range(1, 1_000).pipe(tap(produced), operator().retry, take(3)));
    expect(produced).toHaveBeenCalledTimes(3);
  });
});

test('an abort unsubscribes from the source, and is the error', async () => {
  const signal = abortAt(10);
  const { source, counts } = scripted(concat(of(1), NEVER));
  expect(await collectValues(source.pipe(operator({ signal }).retry))).toEqual({ error: 'stop', at: 10 });
  expect(counts).toEqual({ subscribed: 1, open: 0 });
});

test('a teardown that throws does not keep the abort from other runs', async () => {
  const { retry } = operator({ signal: abortAt(10) });
  const fragile = new Observable(() => () => JSON.parse(''));
  const { value } = await settle(
    Promise.allSettled([fragile, NEVER].map((source) => lastValueFrom(source.pipe(retry)))),
  );
  expect(value).toEqual(Array(2).fill({ status: 'rejected', reason: 'stop' }));
});

test('values do not put off the deadline for a retry', async () => {
  const source = concat(of('hello'), fails).pipe(operator({ totalTimeout: 150 }).retry);
  expect(await collectValues(source)).toEqual({ error: boom, at: 100 });
});

test('a run that has ended leaves no listener on its signal', async () => {
  const { signal } = new AbortController();
  const listeners: number[] = [];
  const { retry } = operator({ signal, onSuccess: () => listeners.push(listenersOn(signal)) });
  await collectValues(scripted(fails, of(1)).source.pipe(retry));
  expect(listeners).toEqual([0]);
});

test('close() ends a wait with the last error', async () => {
  const { retry, runner } = operator();
  after(10, () => runner.close());
  expect(await collectValues(fails.pipe(retry))).toEqual({ error: boom, at: 10 });
});

test('attemptTimeout unsubscribes from a source that has stalled', async () => {
  const { source, counts } = scripted(concat(late(40, 1), NEVER));
  const outcome = await collectValues(source.pipe(operator({ attemptTimeout: 50 }).retry));
  expect(outcome).toEqual({ error: new AttemptTimeoutError(50), at: 3 * 90 + 200 });
  expect(counts).toEqual({ subscribed: 3, open: 0 });
});

test.each(['attemptTimeout', 'totalTimeout'])('%s restarts with each value', async (key) => {
  const source = concat(late(40, 1), late(40, 2), late(40, 3));
  expect(await collectValues(source.pipe(operator({ [key]: 50 }).retry))).toEqual({
    value: [1, 2, 3],
    at: 120,
  });
});

describe('retryIfResult', () => {
  test('holds back a value that it rejects, and is not called for the end', async () => {
    const retryIfResult = jest.fn((state: string, _attempt: number) => state === 'pending');
    const { source } = scripted(of('pending', 'never seen'), of('ready'));
    const { retry } = operator({ retryIfResult, retryIf: () => false });
    expect(await collectValues(source.pipe(retry))).toEqual({ value: ['ready'], at: 100 });
    expect(retryIfResult.mock.calls).toEqual([
      ['pending', 1],
      ['ready', 2],
    ]);
  });

  test('gives up with a RejectedResultError', async () => {
    const { error } = await collectValues(of('pending').pipe(operator({ retryIfResult: () => true }).retry));
    expect(error).toBeInstanceOf(RejectedResultError);
  });

  test('keeps values in order, and ahead of an error, however long it takes', async () => {
    const retryIfResult = (ms: number) => sleep(ms).then(() => false);
    const { source } = scripted(concat(of(30, 10), fails), of(20));
    expect((await collectValues(source.pipe(operator({ retryIfResult }).retry))).value).toEqual([30, 10, 20]);
  });
});

test('a bad runner or option is rejected when the operator is made', () => {
  expect(() => withBackoff({} as never)).toThrow('runner must be a BackOffRunner; received an object');
  expect(() => withBackoff(setUp().runner, { attemptTimeout: 0 })).toThrow('attemptTimeout must be');
});
