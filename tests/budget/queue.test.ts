import { BackOffRunner, ConstantBackoffStrategy, RetryBudget } from '../../src/index.js';
import { triggerOutage } from '../support/budget.js';
import { clock, outcomeOf, settle, time, useFakeClock } from '../support/clock.js';
import { exact, failing } from '../support/tasks.js';
import { times } from './scenario.js';

useFakeClock();
beforeEach(() => jest.spyOn(Math, 'random').mockReturnValue(0.5));

const constant = (delay: number, attempts: number) => new ConstantBackoffStrategy(delay, attempts, exact);

/** A budget that went down at time 0. `join` starts a named run, whose calls are recorded in `calls`. */
async function setUpOutage() {
  const budget = new RetryBudget();
  await triggerOutage(budget);
  const calls: string[] = [];
  const join = (
    name: string,
    { attempts = 9, failures = 0, ...runnerOptions }: Record<string, number> = {},
  ) => {
    const task = failing(failures);
    const runner = new BackOffRunner(constant(0, attempts), { budget, ...runnerOptions });
    return outcomeOf(
      runner.run(() => {
        calls.push(name);
        return task();
      }),
    );
  };
  const run = (task: () => unknown, strategy = constant(0, 1), runnerOptions = {}) =>
    new BackOffRunner(strategy, { budget, ...runnerOptions }).run(task);
  return { budget, calls, join, run };
}

/** The same, just after the probe that ended the outage. The next permit comes in about 200 ms. */
async function setUpLimitedRunner() {
  const setup = await setUpOutage();
  await settle(setup.run(() => 'ok'));
  return setup;
}

describe('permits go', () => {
  test('to the oldest, whether or not it has attempts to spare', async () => {
    const { calls, join } = await setUpLimitedRunner();
    await settle(Promise.all([...'abcde'].map((name, index) => join(name, { attempts: 1 + (index % 2) }))));
    expect(calls.join('')).toBe('abcde');
  });

  test('to the oldest, though it has used half of its time, while no deadline has been missed', async () => {
    jest.spyOn(Math, 'random').mockReturnValue(0.99);
    const { calls, join } = await setUpOutage();
    const others = ['b', 'c', 'd', 'probe'];
    await settle(
      Promise.all([
        join('a', { totalTimeout: 1_410 }),
        ...others.map((name) => join(name, { totalTimeout: 60_000 })),
      ]),
    );
    expect(calls).toEqual(['probe', 'a', 'b', 'c', 'd']);
  });

  test('twice more to a run that has had one and failed, and then to the others', async () => {
    const { calls, join } = await setUpLimitedRunner();
    await settle(Promise.all([join('a', { failures: 3 }), join('b', { attempts: 1 }), join('c')]));
    expect(calls.join('')).toBe('aaabca');
  });

  test('last to a run that has failed four times', async () => {
    const { calls, join } = await setUpLimitedRunner();
    const failingRun = join('a', { failures: 4 });
    while (calls.length < 4) await clock.nextAsync();
    await clock.tickAsync(5);
    await settle(Promise.all([failingRun, join('b'), join('c', { attempts: 1 })]));
    expect(calls.join('')).toBe('aaaabca');
  });

  test('never to a new run ahead of the queue, even if the timer is late', async () => {
    const { calls, join } = await setUpLimitedRunner();
    const first = join('a');
    jest.spyOn(performance, 'now').mockReturnValueOnce(performance.now() + 300);
    await settle(Promise.all([first, join('b')]));
    expect(calls.join('')).toBe('ab');
  });
});

describe('probes are taken', () => {
  test.each([
    ['from the back and the front in turn', {}, 'dacb'],
    ['in addition to a first attempt that is overdue', { totalTimeout: 2_000 }, 'dcab'],
  ])('%s', async (_, options, order) => {
    const { calls, join } = await setUpOutage();
    const once = { attempts: 1, failures: 1, totalTimeout: 60_000 };
    await settle(
      Promise.all([join('a', { ...once, ...options }), ...[...'bcd'].map((name) => join(name, once))]),
    );
    expect(calls.join('')).toBe(order);
  });

  test('from runs with a long back-off ahead before those on their last attempt', async () => {
    const { calls, join } = await setUpOutage();
    const failingRun = join('a', { failures: 4 });
    await clock.tickAsync(2_100);
    await settle(
      Promise.all([failingRun, join('last', { attempts: 1 }), join('fresh', { attempts: 2, failures: 1 })]),
    );
    expect(calls.slice(4, 6)).toEqual(['fresh', 'a']);
  });

  test('sooner as soon as the queue grows long', async () => {
    const { run } = await setUpOutage();
    const { value } = await settle(Promise.all(times(150, () => run(time))));
    expect(Math.min(...(value as number[]))).toBe(250);
  });
});
