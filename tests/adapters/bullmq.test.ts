import { bullmqBackoff, type BullmqBackoffOptions, bullmqJobOptions } from '../../src/adapters/index.js';
import { BackOffRunner, LinearBackoffStrategy, PermanentError } from '../../src/index.js';
import { clock, settle, useFakeClock } from '../support/clock.js';
import { boom, exact, never } from '../support/tasks.js';

useFakeClock();
beforeEach(() => jest.spyOn(Math, 'random').mockReturnValue(0.5));

const strategy = new LinearBackoffStrategy(100, 3, exact);
const runner = new BackOffRunner(strategy);

const delayAfter = (error: unknown, options?: BullmqBackoffOptions, job?: object) =>
  bullmqBackoff(strategy, options)(1, 'custom', error as Error, job);

async function permanentInsideARun() {
  const { error } = await settle(runner.run(() => Promise.reject(new PermanentError(new Error('Declined')))));
  return error;
}

test.each([
  [3, 3],
  [Infinity, 2 ** 31 - 1],
])('a limit of %d is stored as %d', (maxAttempts, attempts) => {
  const options = bullmqJobOptions(new LinearBackoffStrategy(100, maxAttempts));
  expect(options).toEqual({ attempts, backoff: { type: 'custom' } });
});

describe('regardless of retryIf, it gives up', () => {
  const options = { retryIf: () => true, allowOverlap: true };

  test.each([
    ['a subclass', Object.assign(new PermanentError(boom), { name: 'CardDeclined' })],
    ['a copy from a sandbox', Object.assign(new Error(), { ...new PermanentError(boom) })],
  ])('on a PermanentError: %s', (_name, error) => {
    expect(delayAfter(error, options)).toBe(-1);
  });

  test('on what an inner run found permanent, wrapped or not', async () => {
    const cause = await permanentInsideARun();
    expect(delayAfter(cause, options)).toBe(-1);
    expect(delayAfter(new Error('No mail', { cause }), options)).toBe(-1);
  });
});

test("a run that ended before the job's attempt began merely shares its error", async () => {
  const began = Date.now();
  const error = await permanentInsideARun();
  clock.tick(5_000);
  expect(delayAfter(error, {}, { processedOn: began })).toBe(-1);
  expect(delayAfter(error, {}, { processedOn: began + 1 })).toBe(100);
});

test('an inner run that ran out of attempts leaves the job its own', async () => {
  const { error } = await settle(runner.run(() => Promise.reject(new Error('Busy'))));
  expect(delayAfter(error)).toBe(100);
});

test.each([
  ['is retried, as the job opens its stream again', () => Promise.reject(new Error('Busy')), 100],
  ['is final if the failure was permanent', () => Promise.reject(new PermanentError(new Error('No'))), -1],
  ['is final if it is still running', never, -1],
])('an inner call that has read from a stream argument %s', async (_name, send, delay) => {
  const upload = runner.wrap(
    (rows: Iterator<number>) => {
      rows.next();
      return send();
    },
    { attemptTimeout: 10 },
  );
  const { error } = await settle(upload([1, 2].values()));
  expect(delayAfter(error)).toBe(delay);
});

test('an inner call that timed out and is still running is not retried, unless overlap is allowed', async () => {
  const { error } = await settle(runner.wrap(never, { attemptTimeout: 10 })());
  expect(delayAfter(error)).toBe(-1);
  expect(delayAfter(error, { allowOverlap: true })).toBe(100);
});

test.each([
  [{ status: 401 }, -1],
  [{ status: 429, code: 'insufficient_quota' }, -1],
  [{ status: 404 }, 100],
  [{ name: 'AbortError' }, 100],
  [{ status: 429, headers: { 'retry-after': '3600' } }, 3_960_000],
])('by default, %j gives %d', (error, delay) => {
  expect(delayAfter(error)).toBe(delay);
});

test('retryIf replaces the default, and gets the error and the attempt', () => {
  const refusal = { status: 401 };
  const retryIf = (error: unknown, attempt: number) => error === refusal && attempt === 1;
  expect(delayAfter(refusal, { retryIf })).toBe(100);
  expect(delayAfter(boom, { retryIf })).toBe(-1);
});

test.each([
  [undefined, 100],
  [50, 100],
  [3_600_000, 3_960_000],
  [Infinity, -1],
])('with a retry-after of %s, it gives %d', (asked, delay) => {
  const retryAfter = (error: unknown) => (error === boom ? asked : 1e9);
  expect(delayAfter(boom, { retryAfter })).toBe(delay);
});

describe('a callback error is logged, and never thrown at BullMQ:', () => {
  const callbackError = new Error('Mistake');
  const fail = () => {
    throw callbackError;
  };
  beforeEach(() => jest.spyOn(console, 'error').mockImplementation(() => {}));

  test.each(['retryIf', 'retryAfter'])("in %s, the job keeps the strategy's delay", (option) => {
    expect(delayAfter(boom, { [option]: fail })).toBe(100);
    expect(console.error).toHaveBeenCalledWith(
      `backoff-runner: ${option} failed in bullmqBackoff`,
      callbackError.stack,
    );
  });

  test('in the strategy, the job fails', () => {
    const broken = new LinearBackoffStrategy(100, 3, { jitter: { jitter: fail } });
    expect(bullmqBackoff(broken)(1, 'custom', boom)).toBe(-1);
    expect(console.error).toHaveBeenCalledWith(
      'backoff-runner: the strategy failed in bullmqBackoff',
      callbackError.stack,
    );
  });
});

test('an unknown option is rejected', () => {
  expect(() => bullmqBackoff(strategy, { maxRetryAfter: 1 } as never)).toThrow(
    'the options are retryIf, retryAfter, allowOverlap',
  );
});
