import { CoalescedTimer } from '../../src/budget/queue/coalesced-timer.js';
import { QueuedRun } from '../../src/budget/queue/queued-run.js';
import { after, clock, outcomeOf, settle, sleep, time, useFakeClock } from '../support/clock.js';
import { setUp } from '../support/tasks.js';
import { CONCURRENCY_OF_ONE, createTimedTask, setUpLimitedRunner } from './limited-runner.js';
import { times } from './scenario.js';

useFakeClock();

test.each([
  ['queued', 900],
  ['in flight', 1_050],
])('cancelling the oldest run while it is %s keeps the queue in order', async (_, abortAt) => {
  const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
  const controllers = times(5, () => new AbortController());
  const order: number[] = [];
  void runner.run(createTimedTask(1_000));
  const runs = controllers.map(async ({ signal }, index) => {
    await sleep(100 * index);
    await outcomeOf(runner.run(() => sleep(100).then(() => order.push(index)), { signal }));
  });
  after(abortAt, () => controllers[0]!.abort());
  await settle(Promise.all(runs));
  expect(order.slice(-4)).toEqual([1, 2, 3, 4]);
});

test('the timeout of an outer attempt that has succeeded is no deadline for the runs that it started', async () => {
  const { runner } = setUpLimitedRunner({ rateLimitHeaders: true });
  await runner.run(() => ({ headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '10' } }));
  const outer = setUp({ attemptTimeout: 1_000 }).runner;
  const [inner] = await outer.run(({ signal }) => [runner.run(time, { signal })]);
  expect((await settle(inner!)).value).toBe(10_300);
});

test('listeners with an infinite delay share no timer, which would retain them all', () => {
  const listener = { onTimer: jest.fn() };
  const first = CoalescedTimer.schedule(listener, Infinity, 0, false, undefined);
  const second = CoalescedTimer.schedule(listener, Infinity, 0, false, first);
  expect(second).not.toBe(first);
  first.cancel();
  second.cancel();
});

test('an exempt run adds a constant amount of work to each nested run', async () => {
  const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
  const nestedCount = 400;
  const outer = runner.run(() =>
    sleep(600).then(() => Promise.all(times(nestedCount, () => runner.run(time)))),
  );
  const overdue = runner.run(time, { totalTimeout: 1_000 });
  await clock.tickAsync(599);
  const isQueued = jest.spyOn(QueuedRun.prototype, 'isQueued', 'get');
  await settle(Promise.all([outer, overdue]));
  expect(isQueued.mock.calls.length).toBeLessThan(40 * nestedCount);
});
