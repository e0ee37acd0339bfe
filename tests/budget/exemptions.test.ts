import { PassThrough } from 'node:stream';
import {
  ConstantBackoffStrategy,
  RetryBudget,
  type RetryBudgetOptions,
  type RunnerOptions,
} from '../../src/index.js';
import { triggerOutage } from '../support/budget.js';
import { outcomeOf, settle, settleAmongOthers, sleep, time, useFakeClock } from '../support/clock.js';
import { abortAt, boom, exact, failing, setUp } from '../support/tasks.js';
import { setUpLimitedRunner, CONCURRENCY_OF_ONE, createTimedTask } from './limited-runner.js';

useFakeClock();
beforeEach(() => jest.spyOn(Math, 'random').mockReturnValue(0.5));

const timeoutError = new DOMException('The deadline has passed', 'TimeoutError');
const createSignal = () => new AbortController().signal;

/** A budget that went down at time 0, and that sends no probe. */
async function setUpOutage(limits?: RetryBudgetOptions) {
  const setup = setUpLimitedRunner({ minPerSecond: 1e-6, ...limits });
  await triggerOutage(setup.budget);
  return setup;
}

describe('in an outage, a first attempt is made', () => {
  test.each<[string, () => RunnerOptions, number]>([
    ['half-way to its totalTimeout', () => ({ totalTimeout: 10_000 }), 5_000],
    ['at the queue timeout, if that is sooner', () => ({ totalTimeout: 200_000 }), 60_000],
    ['at the queue timeout, with no deadline', () => ({}), 60_000],
    ['half-way through the assumed lifetime of its signal', () => ({ signal: createSignal() }), 1_500],
  ])('%s', async (_, createOptions, expected) => {
    const { runner } = await setUpOutage();
    expect((await settle(runner.run(time, createOptions()))).value).toBe(expected);
  });

  test.each(['attemptTimeout', 'totalTimeout'])(
    'half-way to the %s of an outer run whose signal it has',
    async (option) => {
      const { runner } = await setUpOutage();
      const outer = setUp({ [option]: 8_000 }).runner;
      expect((await settle(outer.run(({ signal }) => runner.run(time, { signal })))).value).toBe(4_000);
    },
  );

  test.each([timeoutError, 'cancelled'])(
    'half-way through the lifetime of an earlier signal (reason: %s)',
    async (reason) => {
      const { runner } = await setUpOutage();
      await settle(runner.run(time, { signal: abortAt(800, reason) }));
      expect((await settle(runner.run(time, { signal: createSignal() }))).value).toBe(800 + 400);
    },
  );

  test('only when a configured limit has capacity', async () => {
    const { runner } = await setUpOutage(CONCURRENCY_OF_ONE);
    void runner
      .run(() => sleep(700).then(failing()), { totalTimeout: 2_000, retryIf: () => false })
      .catch(() => {});
    expect((await settle(runner.run(time, { totalTimeout: 3_000 }))).value).toBe(1_700);
  });
});

describe('under an unconfirmed limit, a retry whose signal has no known deadline', () => {
  /** The milliseconds for which the retry is queued, after an earlier signal was aborted with `reason` at 2 s. */
  async function measureQueueTime(reason: unknown, maxAttempts: number) {
    const budget = new RetryBudget({ minPerSecond: 0.1 });
    const { runner } = setUp({ budget }, new ConstantBackoffStrategy(100, maxAttempts, exact));
    if (reason)
      await settleAmongOthers(runner.run(createTimedTask(2_000), { signal: abortAt(2_000, reason) }));
    await runner.run(time);
    const start = time();
    const run = runner.run(({ attempt }) => (attempt === 1 ? Promise.reject(boom) : time()), {
      signal: createSignal(),
    });
    // An outage is only suspected, as there was a success within the last second. Its first probe is due in 10 s.
    while (budget.status().state === 'healthy')
      await outcomeOf(runner.run(failing(1, { status: 503 }), { retryIf: () => false }));
    return (await settle(run)).value! - start - 100;
  }

  test.each([
    ['waits if no signal has been aborted', undefined, 3, 9_900],
    ['waits if a signal was cancelled', 'cancelled', 3, 9_900],
    ['bypasses it if a signal timed out', timeoutError, 3, 380],
    ['waits if it is the last retry, though a signal timed out', timeoutError, 2, 9_900],
  ])('%s', async (_, reason, maxAttempts, expected) => {
    expect(await measureQueueTime(reason, maxAttempts)).toBe(expected);
  });
});

describe('the queue becomes LIFO', () => {
  /** The order in which three runs start that are stale at 500 ms, behind a slot that is released at 600 ms. */
  async function getOrder(firstOptions: RunnerOptions, secondOptions?: RunnerOptions) {
    const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
    let order = '';
    const join = (name: string, options?: RunnerOptions) =>
      outcomeOf(runner.run(() => sleep(name === 'x' ? 200 : 10).then(() => (order += name)), options));
    const runs = [
      outcomeOf(runner.run(createTimedTask(600))),
      join('x', firstOptions),
      join('a', { totalTimeout: 1_000 }),
    ];
    if (secondOptions) runs.push(join('y', secondOptions));
    runs.push(join('b', { totalTimeout: 1_000 }), join('c', { totalTimeout: 1_000 }));
    await settleAmongOthers(Promise.all(runs));
    return order.replaceAll(/[xy]/g, '');
  }

  test.each<[string, () => [RunnerOptions, RunnerOptions?], string]>([
    ['when the oldest run misses its deadline', () => [{ totalTimeout: 550 }], 'cba'],
    // Its slot is released, and acquired by `a`, before its outcome is recorded.
    ['when a run was admitted too late to finish', () => [{ totalTimeout: 650 }], 'acb'],
    ['not while every run meets its deadline', () => [{ totalTimeout: 1_000 }], 'abc'],
    [
      'not when a later run misses a shorter deadline',
      () => [{ totalTimeout: 1_000 }, { totalTimeout: 550 }],
      'abc',
    ],
  ])('%s', async (_, createOptions, expected) => {
    expect(await getOrder(...createOptions())).toBe(expected);
  });
});

describe('the message of a rejection names its cause:', () => {
  const expectMessage = async (run: Promise<unknown>, reason: string) =>
    expect((await settleAmongOthers(run)).error).toMatchObject({
      name: 'BudgetRefusedError',
      message: `The retry budget rejected a run before its first attempt: ${reason}`,
    });

  test.each<[RetryBudgetOptions, RunnerOptions, string]>([
    [{ maxWait: 0 }, {}, 'maxWait (0 ms) expired, as a limit has no capacity'],
    [{ maxWait: 50 }, {}, 'maxWait (50 ms) expired, as a limit has no capacity'],
    [{ maxWaiting: 0 }, {}, 'the queue is full (maxWaiting is 0)'],
    [{}, { totalTimeout: 50 }, 'totalTimeout expired while it was queued'],
  ])('%j and %j behind a full maxConcurrent', async (limits, options, reason) => {
    const { runner } = setUpLimitedRunner({ ...CONCURRENCY_OF_ONE, ...limits });
    void runner.run(createTimedTask(100));
    await expectMessage(runner.run(time, options), reason);
  });

  test('an outage', async () => {
    const { runner } = await setUpOutage({ maxWait: 50 });
    await expectMessage(runner.run(time), 'maxWait (50 ms) expired, as the service is down');
  });

  test('an adaptive rate limit', async () => {
    const { runner, budget } = setUpLimitedRunner({ maxWait: 50 });
    await runner.run(time);
    while (budget.status().state === 'healthy')
      await outcomeOf(runner.run(failing(1, { status: 503 }), { retryIf: () => false }));
    await expectMessage(runner.run(time), 'maxWait (50 ms) expired, as the service is limited');
  });

  test('a flowing stream', async () => {
    const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
    void runner.run(createTimedTask(100));
    await expectMessage(
      runner.wrap((_stream: PassThrough) => 'ok')(new PassThrough().resume()),
      'a configured limit has no capacity, and the run cannot be queued, as a stream argument is flowing',
    );
  });
});

test('an outer run with no timeout passes on the deadline of the run around it', async () => {
  const { runner } = await setUpOutage();
  const middle = setUp({ signal: createSignal() }).runner;
  const outcome = await settle(
    setUp({ totalTimeout: 2_000 }).runner.run((outer) =>
      middle.run(({ signal }) => runner.run(time, { signal }), { signal: outer.signal }),
    ),
  );
  expect(outcome.value).toBe(1_000);
});
