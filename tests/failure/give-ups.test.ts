import { executeExponentialBackoff, giveUpOf } from '../../src/index.js';
import { settle, useFakeClock } from '../support/clock.js';
import { abortAt, failing, setUp } from '../support/tasks.js';

useFakeClock();

test('giveUpOf reports how a run ended, and the error stays as it was', async () => {
  const error = Object.freeze(new Error('Down'));
  await settle(setUp({ name: 'users' }).runner.run(failing(Infinity, error)));
  expect(giveUpOf(error)).toStrictEqual({ name: 'users', attempts: 3, reason: 'exhausted' });
});

test('it knows the reason of an abort', async () => {
  const { error } = await settle(setUp({ signal: abortAt(150, new Error('Stop')) }).runner.run(failing()));
  expect(giveUpOf(error)).toMatchObject({ attempts: 2, reason: 'aborted' });
});

test('it knows what the one-call form rejects with', async () => {
  const { error } = await settle(executeExponentialBackoff(failing()));
  expect(giveUpOf(error)).toMatchObject({ attempts: 5, reason: 'exhausted' });
});

test('of nested runs, it describes the outer', async () => {
  const inner = setUp({ name: 'inner' }).runner;
  const { error } = await settle(setUp({ name: 'outer' }).runner.run(() => inner.run(failing())));
  expect(giveUpOf(error)).toHaveProperty('name', 'outer');
});

test('an error that a run recovered from is no give-up', async () => {
  const error = new Error('Down');
  await settle(setUp().runner.run(failing(1, error)));
  expect(giveUpOf(error)).toBeUndefined();
});

test.each(['text', undefined, null])('a thrown %p gives undefined', async (thrown) => {
  await settle(setUp().runner.run(() => Promise.reject(thrown)));
  expect(giveUpOf(thrown)).toBeUndefined();
});

test('a timeout that goes on to abort an inner run still describes its own run', async () => {
  const inner = setUp({ name: 'inner' }).runner;
  const outer = setUp({ name: 'outer', totalTimeout: 50 }).runner;
  const { error } = await settle(outer.run(({ signal }) => inner.run(failing(), { signal })));
  expect(giveUpOf(error)).toMatchObject({ name: 'outer', reason: 'deadline' });
});

test('an abort that ends nested runs describes the outer', async () => {
  const signal = abortAt(50, new Error('Stop'));
  const inner = setUp({ name: 'inner', signal }).runner;
  const { error } = await settle(setUp({ name: 'outer', signal }).runner.run(() => inner.run(failing())));
  expect(giveUpOf(error)).toMatchObject({ name: 'outer', reason: 'aborted' });
});

test("an earlier run's attempts don't count for a later one that meets its error", async () => {
  const { runner } = setUp();
  const { error } = await settle(runner.run(() => Promise.reject(new Error('Down'))));
  const task = jest.fn(() => runner.run(() => 'ok').then(() => Promise.reject(error)));
  await settle(runner.run(task));
  expect(task).toHaveBeenCalledTimes(3);
});
