import {
  BackOffRunner,
  ConstantBackoffStrategy,
  RetryBudget,
  type RetryBudgetOptions,
} from '../../src/index.js';
import { triggerOutage } from '../support/budget.js';
import { clock, settle, sleep, useFakeClock } from '../support/clock.js';
import { failing, never } from '../support/tasks.js';
import { times, unavailable } from './scenario.js';

useFakeClock();

function setUp(options?: RetryBudgetOptions) {
  const changes: string[] = [];
  const budget = new RetryBudget({
    onChange: ({ key, state }) => changes.push(`${key} ${state}`),
    ...options,
  });
  const runner = new BackOffRunner(new ConstantBackoffStrategy(0, 1), { budget });
  const call = (budgetKey: string, task: () => unknown = () => 'ok') =>
    runner.run(task, { budgetKey }).catch(() => 'failed');
  return { budget, changes, call, keys: () => budget.getStatuses().map(({ key }) => key) };
}

describe('an idle key is evicted', () => {
  test('a minute after its last call ended, with no word if it was healthy', async () => {
    const { call, keys, changes } = setUp();
    await settle(call('a', () => sleep(70_000)));
    clock.tick(59_999);
    expect(keys()).toEqual(['a']);
    clock.tick(1);
    expect(keys()).toEqual([]);
    expect(changes).toEqual([]);
  });

  test('in passing, by the calls to another', async () => {
    const { budget, call, changes } = setUp();
    await triggerOutage(budget, 'a');
    clock.tick(60_000);
    await call('b');
    expect(changes).toEqual(['a down', 'a healthy']);
  });

  test('with its failures, by its own next call', async () => {
    const { budget, call } = setUp();
    const fail = (count: number) => Promise.all(times(count, () => call('a', failing(1, unavailable))));
    await call('b');
    clock.tick(30_000);
    await fail(7);
    clock.tick(30_000);
    await call('b');
    clock.tick(30_000);
    await fail(7);
    expect(budget.status('a').state).toBe('healthy');
  });

  test('but not while callers are rejected', async () => {
    const { budget, call } = setUp({ maxWait: 0, minPerSecond: 1e-6 });
    await triggerOutage(budget, 'a');
    clock.tick(59_000);
    await call('a');
    clock.tick(59_000);
    expect(budget.status('a').state).toBe('down');
  });

  test('and a listener that calls it at that moment starts the one that is kept', async () => {
    let onHealthy = () => {};
    const { budget, call, keys } = setUp({ onChange: ({ state }) => state === 'healthy' && onHealthy() });
    await call('b');
    clock.tick(30_000);
    await triggerOutage(budget, 'a');
    clock.tick(30_000);
    await call('b');
    clock.tick(30_000);
    onHealthy = () => void call('a', never);
    await call('a');
    clock.tick(60_000);
    expect(keys()).toEqual(['a']);
  });
});

test("a return to health is noticed by a look at that key, and costs the others' calls nothing", async () => {
  const { budget, call, changes } = setUp();
  await triggerOutage(budget, 'a');
  await settle(call('a'));
  clock.tick(10_000);
  for (const key of 'bcde') await call(key);
  expect(changes).toEqual(['a down', 'a limited']);
  expect(budget.status('a').state).toBe('healthy');
});

describe('among many keys', () => {
  test.each([
    [999, 999],
    [1_000, 0],
  ])('of %d calm ones, %d are kept', async (count, kept) => {
    const { call, keys } = setUp();
    await Promise.all(times(count, (key) => call(String(key))));
    expect(keys()).toHaveLength(kept);
  });

  test('one with a recent failure is kept, and a calm one goes without anybody looking', async () => {
    const { call, keys } = setUp();
    await call('failed', failing(1, unavailable));
    for (let key = 0; key < 1_009; key++) await call(String(key));
    expect(keys()).toEqual(['failed', ...times(10, (index) => String(999 + index))]);
  });
});

test('the queues of all keys add up to `waiting`', async () => {
  const { budget, call } = setUp();
  await triggerOutage(budget, 'a');
  await triggerOutage(budget, 'b');
  const runs = Promise.all([call('a'), call('b'), call('b')]);
  expect(budget.status('a').waiting).toBe(1);
  expect(budget.status('b').waiting).toBe(2);
  expect(budget.waiting).toBe(3);
  await settle(runs);
});
