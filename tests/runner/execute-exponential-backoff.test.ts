import { AttemptsExhaustedError, executeExponentialBackoff, NoJitter } from '../../src/index.js';
import { settle, useFakeClock } from '../support/clock.js';
import { boom, failing } from '../support/tasks.js';

useFakeClock();

test('by default: 5 attempts from 100 ms, doubling, a quarter either way', async () => {
  jest.spyOn(Math, 'random').mockReturnValue(0);
  const { error, at } = await settle(executeExponentialBackoff(failing()));
  expect(error).toBeInstanceOf(AttemptsExhaustedError);
  expect(error).toMatchObject({ message: 'Failed after 5 attempts: boom', attempts: 5, cause: boom });
  expect(at).toBe(0.75 * 1_500);
});

test.each([0, new NoJitter()])('takes every option, with a jitter of %p', async (jitter) => {
  const delays: number[] = [];
  const options = { maxAttempts: 6, initialDelay: 10, factor: 3, maxDelay: 200, jitter };
  const { value } = await settle(
    executeExponentialBackoff(failing(5), { ...options, onRetry: ({ delay }) => delays.push(delay) }),
  );
  expect(value).toBe('ok');
  expect(delays).toEqual([10, 30, 90, 200, 200]);
});

test('a first delay above 30 s needs no maxDelay', async () => {
  expect((await settle(executeExponentialBackoff(failing(2), { initialDelay: 60_000, jitter: 0 }))).at).toBe(
    180_000,
  );
});

test('only exhaustion is wrapped', async () => {
  await expect(executeExponentialBackoff(failing(), { maxAttempts: 1, retryIf: () => false })).rejects.toBe(
    boom,
  );
});
