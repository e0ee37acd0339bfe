import { ConstantBackoffStrategy, type RunnerOptions } from '../../src/index.js';
import { settle, useFakeClock } from '../support/clock.js';
import { boom, exact, failing, setUp } from '../support/tasks.js';

useFakeClock();

test.each<[number | undefined, number, number, RunnerOptions?]>([
  [undefined, 0.5, 100],
  [0, 0.5, 100],
  [NaN, 0.5, 100],
  [-5, 0.5, 100],
  [50, 0.5, 100],
  [1_000, 0, 1_000],
  [1_000, 0.5, 1_100],
  [1_000.2, 0, 1_001],
  [60_000, 0, 60_000],
  [90_000, 0, 90_000, { maxRetryAfter: Infinity }],
  [0, 0, 100, { maxRetryAfter: 0 }],
])(
  'with a retry-after of %s and a random value of %d, it waits %d, past maxDelay',
  async (...[asked, draw, delay, options]) => {
    jest.spyOn(Math, 'random').mockReturnValue(draw);
    const onRetry = jest.fn();
    const strategy = new ConstantBackoffStrategy(100, 3, { ...exact, maxDelay: 100 });
    const { runner } = setUp(
      { retryAfter: (error) => (error === boom ? asked : 1e9), onRetry, ...options },
      strategy,
    );
    expect(await settle(runner.run(failing(1)))).toEqual({ value: 'ok', at: delay });
    expect(onRetry).toHaveBeenCalledWith(expect.objectContaining({ delay }));
  },
);

test.each<[number, RunnerOptions, string]>([
  [60_001, {}, 'retry-after'],
  [Infinity, { maxRetryAfter: Infinity }, 'retry-after'],
  [500, { maxRetryAfter: 499, totalTimeout: 10 }, 'retry-after'],
  [500, { totalTimeout: 400 }, 'deadline'],
])('with a retry-after of %d and %j, it gives up at once: %s', async (asked, options, reason) => {
  const { runner, reasons } = setUp({ retryAfter: () => asked, ...options });
  expect(await settle(runner.run(failing()))).toEqual({ error: boom, at: 0 });
  expect(reasons).toEqual([reason]);
});

test('a non-numeric retryAfter result is rejected, not ignored', async () => {
  const { error } = await settle(setUp({ retryAfter: () => '5' as never }).runner.run(failing()));
  expect(error).toEqual(new TypeError('retryAfter() must be a number; received "5"'));
  expect(error).toHaveProperty('cause', boom);
});

test("a failure that has no retry-after draws no random number, so a test's sequence is left to the jitter", async () => {
  const random = jest.spyOn(Math, 'random');
  await settle(setUp().runner.run(failing()));
  expect(random).not.toHaveBeenCalled();
});

test.each<[string, RunnerOptions, number]>([
  ["a server's Retry-After is honoured by default", {}, 30_000],
  ['a retryAfter of your own replaces that', { retryAfter: () => undefined }, 100],
])('%s', async (_name, options, at) => {
  jest.spyOn(Math, 'random').mockReturnValue(0);
  const task = failing(1, { status: 429, headers: { 'retry-after': '30' } });
  expect(await settle(setUp(options).runner.run(task))).toEqual({ value: 'ok', at });
});
