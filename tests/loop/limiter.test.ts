// The loop's side of the contract with a limiter, against one that the test works by hand.
import { PassThrough } from 'node:stream';
import { BudgetRefusedError, PermanentError, type RetryBudget, type RunnerOptions } from '../../src/index.js';
import type { Limiter, Permit, PermitRequest, Rejection } from '../../src/loop/limiter.js';
import { after, settle, sleep, time, useFakeClock } from '../support/clock.js';
import { abortAt, boom, collect, failing, never, setUp } from '../support/tasks.js';

useFakeClock();

class ManualLimiter implements Limiter {
  readonly log: string[] = [];
  readonly requests: PermitRequest[] = [];
  isOpen = true;
  isBreakerOpen = false;
  allowsBypass = true;
  #callback: ((result: Permit | Rejection) => void) | undefined;

  tryAcquire(request: PermitRequest) {
    this.requests.push(request);
    return this.isOpen ? this.#permit(request.attempt) : undefined;
  }

  enqueue({ attempt, timeLeft }: PermitRequest, callback: (result: Permit | Rejection) => void) {
    this.log.push(`queue ${attempt} for ${timeLeft}`);
    this.#callback = callback;
    return { cancel: () => this.log.push('leave') };
  }

  acquireWithoutQueueing() {
    return this.allowsBypass ? this.#permit('out of turn') : undefined;
  }

  isCircuitOpen() {
    return this.isBreakerOpen;
  }

  grant() {
    this.#callback!(this.#permit('from the queue'));
  }

  reject() {
    this.#callback!({ reason: 'the test rejected it' });
  }

  #permit(label: number | string): Permit {
    this.log.push(`permit ${label}`);
    return {
      wrapTask: (task) => task,
      releaseLimits() {},
      complete: ({ kind }, retryable) => this.log.push(`${kind}${retryable ? '' : ', final'} at ${time()}`),
      cancel: () => this.log.push('cancel permit'),
    };
  }
}

function setUpWithLimiter(options: RunnerOptions = {}, { isOpen = true } = {}) {
  const limiter = Object.assign(new ManualLimiter(), { isOpen });
  return { limiter, ...setUp({ budget: limiter as unknown as RetryBudget, ...options }) };
}

test('each attempt has a permit, and its outcome is reported before the wait', async () => {
  const { limiter, runner } = setUpWithLimiter({ budgetKey: 'eu' });
  await settle(runner.run(failing(1)));
  expect(limiter.log).toEqual(['permit 1', 'error at 0', 'permit 2', 'success at 100']);
  expect(limiter.requests).toMatchObject([
    { options: { budgetKey: 'eu' }, previous: undefined },
    { previous: expect.any(Object) },
  ]);
});

test('calls that add only a signal share one copy of the options', async () => {
  const { limiter, runner } = setUpWithLimiter();
  await runner.run(failing(0));
  await runner.run(failing(0), { signal: new AbortController().signal });
  expect(limiter.requests[1]!.options).toBe(limiter.requests[0]!.options);
});

test('runner.budget is the budget, until false lifts it', () => {
  const { limiter, runner } = setUpWithLimiter();
  expect(runner.budget).toBe(limiter);
  expect(runner.with({ budget: false }).budget).toBeUndefined();
});

test('the task is called through the permit', async () => {
  const permit = { wrapTask: () => () => 'through the permit', complete() {} };
  const budget = { tryAcquire: () => permit } as unknown as RetryBudget;
  expect(await setUp({ budget }).runner.run(failing())).toBe('through the permit');
});

const untilAborted = () => sleep(20).then(() => Promise.reject(boom));

test.each<[string, () => RunnerOptions, () => unknown]>([
  ['error, final at 0', () => ({ retryIf: () => false }), failing()],
  ['permanent, final at 0', () => ({}), failing(1, new PermanentError(boom))],
  ['rejected-result at 0', () => ({ retryIfResult: () => true }), () => 1],
  ['timeout at 10', () => ({ attemptTimeout: 10 }), never],
  ['deadline at 10', () => ({ totalTimeout: 10 }), never],
  ['cancel permit', () => ({ signal: abortAt(10) }), untilAborted],
  ['deadline at 20', () => ({ signal: abortAt(10, new DOMException('', 'TimeoutError')) }), untilAborted],
])('the first permit ends with "%s"', async (ending, options, task) => {
  const { limiter, runner } = setUpWithLimiter(options());
  await settle(runner.run(task));
  expect(limiter.log[1]).toBe(ending);
});

test('a first attempt waits in the queue, with the time that it has left', async () => {
  const { limiter, runner } = setUpWithLimiter({ totalTimeout: 500 }, { isOpen: false });
  after(30, () => limiter.grant());
  expect(await settle(runner.run(failing(0)))).toEqual({ value: 'ok', at: 30 });
  expect(limiter.log).toEqual(['queue 1 for 500', 'permit from the queue', 'leave', 'success at 30']);
});

test.each([
  ['budget', 30, 'the test rejected it'],
  ['deadline', 500, 'totalTimeout expired while it was queued'],
  ['closed', 30, 'the runner was closed'],
])('a run that ends in the queue with no attempt (%s) is a BudgetRefusedError', async (reason, at, text) => {
  const task = failing();
  const { limiter, runner, reasons } = setUpWithLimiter(
    { totalTimeout: 500, name: 'api', budgetKey: 'eu' },
    { isOpen: false },
  );
  limiter.allowsBypass = false;
  if (reason === 'closed') after(30, () => runner.close());
  if (reason === 'budget') after(30, () => limiter.reject());
  const outcome = await settle(runner.run(task));
  expect(outcome).toEqual({ error: expect.any(BudgetRefusedError), at });
  expect(outcome.error).toMatchObject({
    message: `The retry budget rejected a run of "api" before its first attempt: ${text}`,
    budgetKey: 'eu',
  });
  expect(outcome.error).not.toHaveProperty('cause');
  expect(reasons).toEqual([reason]);
  expect(task).not.toHaveBeenCalled();
});

test('a retry waits in the queue after its delay, and if refused rejects with its own error', async () => {
  const { limiter, runner, reasons } = setUpWithLimiter({ onRetry: () => (limiter.isOpen = false) });
  after(150, () => limiter.reject());
  expect(await settle(runner.run(failing()))).toEqual({ error: boom, at: 150 });
  expect(limiter.log).toEqual(['permit 1', 'error at 0', 'queue 2 for Infinity', 'leave']);
  expect(reasons).toEqual(['budget']);
});

test('a limiter that fails fast ends the run before the hooks and the wait', async () => {
  const onRetry = jest.fn();
  const { limiter, runner, reasons } = setUpWithLimiter({ onRetry });
  limiter.isBreakerOpen = true;
  expect(await settle(runner.run(failing()))).toEqual({ error: boom, at: 0 });
  expect(reasons).toEqual(['budget']);
  expect(onRetry).not.toHaveBeenCalled();
});

test('a permit that comes just before an abort is handed back unused', async () => {
  const controller = new AbortController();
  const { limiter, runner } = setUpWithLimiter({ signal: controller.signal }, { isOpen: false });
  after(30, () => {
    limiter.grant();
    controller.abort(new DOMException('', 'TimeoutError'));
  });
  await settle(runner.run(failing(0)));
  expect(limiter.log).toEqual(['queue 1 for Infinity', 'permit from the queue', 'leave', 'cancel permit']);
});

test("so is a retry's, and the earlier failure is not reported twice", async () => {
  const { limiter, runner } = setUpWithLimiter({ onRetry: () => (limiter.isOpen = false) });
  after(150, () => {
    limiter.grant();
    runner.close();
  });
  await settle(runner.run(failing()));
  expect(limiter.log.slice(3)).toEqual(['permit from the queue', 'leave', 'cancel permit']);
});

test('close() gives a run in the queue its one attempt, and later runs skip the queue', async () => {
  const { limiter, runner } = setUpWithLimiter({}, { isOpen: false });
  after(30, () => runner.close());
  expect(await settle(runner.run(failing(0)))).toEqual({ value: 'ok', at: 30 });
  expect(await runner.run(failing(0))).toBe('ok');
  expect(limiter.log).toEqual([
    'queue 1 for Infinity',
    'leave',
    'permit out of turn',
    'success at 30',
    'permit out of turn',
    'success at 30',
  ]);
});

test('a call that can neither wait nor skip the queue is refused', async () => {
  const { limiter, runner, reasons } = setUpWithLimiter({}, { isOpen: false });
  limiter.allowsBypass = false;
  const upload = runner.wrap((_stream: PassThrough) => 'sent');
  await expect(upload(new PassThrough().resume())).rejects.toThrow(BudgetRefusedError);
  expect(reasons).toEqual(['budget']);
  expect(limiter.log).toEqual([]);
});

test('a source is opened only when its turn comes', async () => {
  const { limiter, runner } = setUpWithLimiter({}, { isOpen: false });
  after(30, () => limiter.grant());
  expect(await settle(collect(runner.iterate(() => [1])))).toEqual({ value: [1], at: 30 });
});

test('an open source is a success at its first item, and needs no further permit', async () => {
  const { limiter, runner } = setUpWithLimiter();
  await collect(runner.iterate(() => [1, 2, 3]));
  expect(limiter.log).toEqual(['permit 1', 'success at 0']);
});

test.each([
  [Infinity, 'success at 50'],
  [500, 'success at 80'],
])('an attempt that lasts for resetAfter, with an attemptTimeout of %d, is a %s', async (timeout, report) => {
  const { limiter, runner } = setUpWithLimiter({ resetAfter: 50, attemptTimeout: timeout });
  await settle(runner.run(({ attempt }) => attempt > 1 || sleep(80).then(() => Promise.reject(boom))));
  expect(limiter.log).toEqual(['permit 1', report, 'permit 2', 'success at 180']);
  expect(limiter.requests[1]!.previous).toBeUndefined();
});

test('retryIfResult still judges an attempt whose permit resetAfter has ended', async () => {
  const { limiter, runner } = setUpWithLimiter({ resetAfter: 50, retryIfResult: (attempt) => attempt === 1 });
  expect((await settle(runner.run(({ attempt }) => sleep(80).then(() => attempt)))).value).toBe(2);
  expect(limiter.log).toEqual(['permit 1', 'success at 50', 'permit 2', 'success at 230']);
});

test("the only timer of a limited attempt is resetAfter's, which doesn't keep the process alive", async () => {
  const spy = jest.spyOn(globalThis, 'setTimeout');
  await setUpWithLimiter().runner.run(failing(0));
  await setUpWithLimiter({ resetAfter: 50 }).runner.run(failing(0));
  expect(spy.mock.results.map(({ value }) => value.hasRef())).toEqual([false]);
});
