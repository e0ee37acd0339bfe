import { PassThrough } from 'node:stream';
import { BudgetRefusedError, RetryBudget, type RetryBudgetOptions } from '../../src/index.js';
import { triggerOutage } from '../support/budget.js';
import { after, settle, useFakeClock } from '../support/clock.js';
import { boom, setUp } from '../support/tasks.js';

useFakeClock();

async function runnerWhileDown(options?: RetryBudgetOptions) {
  const budget = new RetryBudget(options);
  await triggerOutage(budget);
  return setUp({ budget });
}

const upload = async (stream: PassThrough) => Buffer.concat(await stream.toArray()).toString();
const flowing = () => new PassThrough().end('data').on('data', () => {});

test('a call whose stream is flowing is not queued, so no byte goes by unseen', async () => {
  const { runner } = await runnerWhileDown();
  expect(await settle(runner.wrap(upload)(flowing()))).toEqual({ value: 'data', at: 0 });
});

test('a circuit breaker rejects it', async () => {
  const { runner, reasons } = await runnerWhileDown({ maxWait: 0 });
  expect(await settle(runner.wrap(upload)(flowing()))).toEqual({
    error: expect.any(BudgetRefusedError),
    at: 0,
  });
  expect(reasons).toEqual(['budget']);
});

test('a call whose stream is paused waits for a permit, and leaves no listener of its own', async () => {
  const { runner } = await runnerWhileDown();
  const listeners = runner.wrap((stream: PassThrough, _rows: unknown) => stream.listenerCount('error'));
  expect(await settle(listeners(new PassThrough(), [].values()))).toEqual({ value: 0, at: 500 });
});

test('a stream that fails in the queue, as for a missing file, ends the run with its error', async () => {
  const { runner, reasons } = await runnerWhileDown();
  const stream = new PassThrough();
  after(10, () => stream.destroy(boom));
  expect(await settle(runner.wrap(upload)(stream))).toEqual({ error: boom, at: 10 });
  expect(reasons).toEqual(['not-retryable']);
});

test('so does one that fails during a back-off wait', async () => {
  const stream = new PassThrough();
  after(10, () => stream.destroy(boom));
  const send = setUp().runner.wrap((_stream: PassThrough) => Promise.reject(new Error('No token')));
  expect(await settle(send(stream))).toEqual({ error: boom, at: 10 });
});

test('a queued call that has been stopped stays so when the runner is closed just after', async () => {
  const { runner, reasons } = await runnerWhileDown();
  const controller = new AbortController();
  const call = jest.fn();
  after(10, () => {
    controller.abort(boom);
    runner.close();
  });
  expect(await settle(runner.wrap(call)({ signal: controller.signal }))).toEqual({ error: boom, at: 10 });
  expect(call).not.toHaveBeenCalled();
  expect(reasons).toEqual(['aborted']);
});

test('a context that merely has throwIfAborted is no signal', async () => {
  const { runner } = setUp();
  const context = { throwIfAborted() {} };
  const call = jest.fn().mockRejectedValueOnce(boom).mockResolvedValue('ok');
  expect(await settle(runner.wrap(call)(context))).toEqual({ value: 'ok', at: 100 });
});
