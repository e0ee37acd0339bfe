import {
  type BackoffContext,
  type BackoffStrategy,
  ConstantBackoffStrategy,
  type RunnerOptions,
} from '../../src/index.js';
import { settle, sleep, time, useFakeClock } from '../support/clock.js';
import { abortAt, boom, failing, never, setUp } from '../support/tasks.js';

useFakeClock();

type Context = Required<BackoffContext>;

async function runWith(
  backOff: (attempt: number, error: unknown, context: Context) => unknown,
  options: RunnerOptions = {},
  failures = 1,
) {
  const delays: number[] = [];
  const { runner, reasons } = setUp(options, { backOff } as BackoffStrategy);
  const outcome = await settle(runner.run(failing(failures), { onRetry: ({ delay }) => delays.push(delay) }));
  return { ...outcome, delays, reasons };
}

test('its sleep is the wait that the hooks see, and the next previousDelay', async () => {
  const seen: unknown[] = [];
  const outcome = await runWith(
    async (attempt, _error, { sleep, previousDelay }) => {
      await sleep(attempt * 10);
      seen.push([previousDelay, time()]);
    },
    {},
    2,
  );
  expect(outcome).toMatchObject({ value: 'ok', at: 30, delays: [10, 20] });
  expect(seen).toEqual([
    [undefined, 10],
    [10, 30],
  ]);
});

test('previousDelay is what the strategy chose, not what retryAfter made of it', async () => {
  const seen: unknown[] = [];
  await runWith(
    (_attempt, _error, context) => {
      seen.push(context.previousDelay);
      return context.sleep(10);
    },
    { retryAfter: () => 500 },
    2,
  );
  expect(seen).toEqual([undefined, 10]);
});

test.each([
  ['its own timer', () => sleep(40), 40],
  ['no promise', () => {}, 0],
])('one with %s ends with a sleep of 0', async (_name, backOff, at) => {
  expect(await runWith(backOff)).toMatchObject({ value: 'ok', at, delays: [0] });
});

test('one that never sleeps still honours retryAfter', async () => {
  jest.spyOn(Math, 'random').mockReturnValue(0);
  expect(await runWith(async () => {}, { retryAfter: () => 500 })).toMatchObject({ at: 500, delays: [500] });
});

test.each([
  [100, 100],
  [40, 100],
  [150, 150],
])('%d ms on a timer of its own count toward a retryAfter of 100', async (own, at) => {
  jest.spyOn(Math, 'random').mockReturnValue(0);
  expect(await runWith(() => sleep(own), { retryAfter: () => 100 })).toMatchObject({ value: 'ok', at });
});

test('further sleeps are plain waits', async () => {
  const outcome = await runWith((_attempt, _error, { sleep }) => sleep(10).then(() => sleep(20)));
  expect(outcome).toMatchObject({ value: 'ok', at: 30, delays: [10] });
});

test('a sleep that it forgets to await is waited all the same', async () => {
  expect(await runWith(async (_attempt, _error, { sleep }) => void sleep(50))).toMatchObject({
    value: 'ok',
    at: 50,
  });
});

test('a sleep that it drops before giving up leaves nothing', async () => {
  const outcome = await runWith((_attempt, error, { sleep }) => {
    void sleep(50);
    return Promise.reject(error);
  });
  expect(outcome.error).toEqual(boom);
  expect(outcome.reasons).toEqual(['exhausted']);
  expect(time()).toBe(0);
});

test.each([
  [boom, 'exhausted'],
  [new Error('bug'), 'callback-failed'],
])('one that throws %p ends the run with that: %s', async (error, reason) => {
  const outcome = await runWith(() => {
    throw error;
  });
  expect(outcome).toMatchObject({ error, reasons: [reason] });
});

test('a bad delay is rejected', async () => {
  expect(await runWith((_attempt, _error, { sleep }) => sleep(NaN))).toMatchObject({
    error: new RangeError('delay must be a finite number of milliseconds from 0; received NaN'),
    reasons: ['callback-failed'],
  });
});

test('it cannot swallow a stop', async () => {
  const caught: unknown[] = [];
  const retryAfter = jest.fn();
  const backOff = (_attempt: number, _error: unknown, { sleep }: Context) =>
    sleep(500)
      .catch((error) => {
        caught.push(error);
        return sleep(500);
      })
      .catch((error) => caught.push(error));
  expect(await runWith(backOff, { signal: abortAt(10), retryAfter })).toMatchObject({
    error: 'stop',
    at: 10,
  });
  expect(caught).toEqual(['stop', 'stop']);
  expect(time()).toBe(10);
});

test('a sleep after the run has ended calls nothing', async () => {
  const onRetry = jest.fn();
  await runWith((_attempt, _error, context) => sleep(50).then(() => context.sleep(5)), {
    totalTimeout: 10,
    onRetry,
  });
  expect(onRetry).not.toHaveBeenCalled();
});

test.each([true, false])(
  'a stop does not wait for it, and aborts its signal (read in time: %s)',
  async (readInTime) => {
    let context!: Context;
    const outcome = await runWith(
      (_attempt, _error, given) => {
        context = readInTime ? { ...given } : given;
        return never();
      },
      { totalTimeout: 30 },
    );
    expect(outcome).toMatchObject({ error: boom, at: 30, reasons: ['deadline'] });
    expect(context.signal!.reason).toBe(boom);
    expect(context.signal).toBe(context.signal);
  },
);

test('its signal is not aborted when the wait just ends', async () => {
  let signal: AbortSignal | undefined;
  await runWith((_attempt, _error, context) => {
    signal = context.signal;
    return context.sleep(5);
  });
  expect(signal!.aborted).toBe(false);
});

test('an invalid baseDelay ends the run, with the current failure as its cause', async () => {
  const { runner, reasons } = setUp(
    {},
    new ConstantBackoffStrategy(100, 3, { jitter: { jitter: () => NaN } }),
  );
  const { error } = await settle(runner.run(failing()));
  expect(error).toMatchObject({ name: 'RangeError', cause: boom });
  expect(reasons).toEqual(['callback-failed']);
});

test('a first sleep after an await is the delay too', async () => {
  const outcome = await runWith((_attempt, _error, context) => sleep(5).then(() => context.sleep(20)));
  expect(outcome).toMatchObject({ value: 'ok', at: 25, delays: [20] });
});

test('only the time before its first sleep counts toward a retryAfter', async () => {
  jest.spyOn(Math, 'random').mockReturnValue(0);
  const backOff = (_attempt: number, _error: unknown, context: Context) =>
    sleep(30).then(() => context.sleep(5));
  expect(await runWith(backOff, { retryAfter: () => 100 })).toMatchObject({ at: 100, delays: [70] });
});

test('a first sleep after the run has stopped rejects with its error', async () => {
  let slept: Promise<void> | undefined;
  await runWith((_attempt, _error, context) => sleep(50).then(() => void (slept = context.sleep(5))), {
    signal: abortAt(10),
  });
  await expect(slept).rejects.toBe('stop');
});
