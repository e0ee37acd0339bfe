import { type BackOffRunner, ConstantBackoffStrategy, executeExponentialBackoff } from '../../src/index.js';
import { settle, useFakeClock } from '../support/clock.js';
import { exact, failing, setUp } from '../support/tasks.js';

useFakeClock();

const options = { strategy: new ConstantBackoffStrategy(7, 2, exact) };

test.each<[string, (runner: BackOffRunner) => Promise<unknown>]>([
  ['run', (runner) => runner.run(failing(), options)],
  ['with', (runner) => runner.with(options).with({}).run(failing())],
  ['wrap', (runner) => runner.wrap(failing(), options)()],
])("%s may have a strategy of its own, and keeps the runner's hooks", async (_name, call) => {
  const { runner, reasons } = setUp();
  expect((await settle(call(runner))).at).toBe(7);
  expect((await settle(runner.run(failing()))).at).toBe(207);
  expect(reasons).toEqual(['exhausted', 'exhausted']);
});

test('it must be a strategy, and the one-call form takes none', async () => {
  await expect(setUp().runner.run(failing(), { strategy: 'linear' as never })).rejects.toThrow(
    'strategy must be an object with a backOff method',
  );
  await expect(executeExponentialBackoff(failing(), options as never)).rejects.toThrow(
    'Unknown option "strategy"',
  );
});

test.each(['maxAttempts', 'initialDelay', 'maxDelay', 'factor', 'jitter'])(
  'the option %s is refused with what to write',
  async (key) => {
    await expect(setUp().runner.run(() => 1, { [key]: 2 })).rejects.toThrow(
      `Unknown option "${key}": it belongs to the strategy. Write { strategy: new ExponentialBackoffStrategy(`,
    );
  },
);
