import { BackOffRunner, ConstantBackoffStrategy, logRetries } from '../../src/index.js';
import { settle, sleep, useFakeClock } from '../support/clock.js';
import { boom, exact, failing, never, setUp } from '../support/tasks.js';

useFakeClock();
const runner = new BackOffRunner(new ConstantBackoffStrategy(100, 3, exact), { name: 'db' });

test('onRetry receives each delay, and is awaited before it', async () => {
  const onRetry = jest.fn(() => sleep(7));
  expect((await settle(runner.run(failing(), { onRetry }))).at).toBe(214);
  expect(onRetry.mock.calls).toEqual(
    [1, 2].map((attempt) => [{ name: 'db', attempt, error: boom, delay: 100 }]),
  );
});

test('onSuccess fires once, and is not awaited', async () => {
  const onSuccess = jest.fn(never);
  expect(await settle(runner.run(failing(1), { onSuccess }))).toEqual({ value: 'ok', at: 100 });
  expect(onSuccess.mock.calls).toEqual([[{ name: 'db', attempt: 2, elapsed: 100 }]]);
});

test('onGiveUp fires once, and is not awaited', async () => {
  const onGiveUp = jest.fn(never);
  expect(await settle(runner.run(failing(), { onGiveUp }))).toEqual({ error: boom, at: 200 });
  expect(onGiveUp.mock.calls).toEqual([
    [{ name: 'db', attempt: 3, error: boom, reason: 'exhausted', elapsed: 200 }],
  ]);
});

test.each([
  ['onSuccess', 0, { value: 'ok', at: 0 }],
  ['onGiveUp', 3, { error: boom, at: 200 }],
])('a failure of %s is reported, and changes nothing', async (key, failures, expected) => {
  const reported = jest.spyOn(console, 'error').mockImplementation(() => {});
  const bug = new Error('bug');
  const throwing = runner.with({
    [key]: () => {
      throw bug;
    },
  });
  expect(await settle(throwing.run(failing(failures), { [key]: () => Promise.reject(bug) }))).toEqual(
    expected,
  );
  expect(reported.mock.calls).toEqual([1, 2].map(() => ['backoff-runner: a hook failed', bug]));
});

test('nothing is printed by default', async () => {
  const spies = (['log', 'warn', 'error'] as const).map((level) => jest.spyOn(console, level));
  await settle(setUp().runner.run(failing()));
  expect(spies.flatMap((spy) => spy.mock.calls)).toEqual([]);
});

test.each([
  [undefined, 100, 'Attempt 1 failed. New attempt in 0.1s'],
  ['db', 1_236, '[db] Attempt 1 failed. New attempt in 1.24s'],
  ['größe "%s"', 2_000, '[größe "%s"] Attempt 1 failed. New attempt in 2s'],
  ['a\nb\x1b\u2028', 0, '[a\\u000ab\\u001b\\u2028] Attempt 1 failed. New attempt in 0s'],
])('logRetries with the name %j and a delay of %d', (name, delay, line) => {
  const log = jest.fn();
  logRetries(log)({ name, attempt: 1, delay, error: new Error('https://host/?api_key=hunter2') });
  expect(log.mock.calls).toEqual([[line]]);
});
