// An abort is a cancellation only if the caller may have caused it.
import { RetryBudget } from '../../src/index.js';
import { settle, sleep, useFakeClock } from '../support/clock.js';
import { triggerOutage } from '../support/budget.js';
import { abortAt, boom, failing, listenersOn, setUp } from '../support/tasks.js';

useFakeClock();

const abort = new DOMException('Stop', 'AbortError');
const idle = () => new AbortController().signal;
const wrapped = (task: () => unknown) => (_argument: unknown) => task();

test.each([
  ['no signal', {}, 1],
  ['only a timeout', { attemptTimeout: 50 }, 1],
  ['a signal that was not aborted', { signal: idle() }, 3],
])(
  'with %s, a bare abort is retried only if that signal rules a cancellation out',
  async (_name, options, calls) => {
    const task = failing(Infinity, abort);
    await settle(setUp(options).runner.run(task));
    expect(task).toHaveBeenCalledTimes(calls);
  },
);

test.each<[string, (signal: AbortSignal) => unknown, number]>([
  ['an argument', (signal) => signal, 3],
  ['an option', (signal) => ({ request: { signal } }), 3],
  ['deep inside an argument', (signal) => ({ client: { pool: { signal } } }), 1],
])('under wrap, with an idle signal as %s', async (_name, place, calls) => {
  const [task, signal] = [failing(Infinity, abort), idle()];
  await settle(setUp().runner.wrap(wrapped(task))(place(signal)));
  expect(task).toHaveBeenCalledTimes(calls);
  expect(listenersOn(signal)).toBe(0);
});

test("an aborted argument ends the run with the function's own error, and reports no outcome to the budget", async () => {
  const budget = new RetryBudget();
  const { runner, reasons } = setUp({ budget });
  const send = runner.wrap(wrapped(() => sleep(20).then(failing())));
  for (let call = 0; call < 40; call++) {
    expect((await settle(send({ signal: abortAt(10, new Error('The user left')) }))).error).toBe(boom);
  }
  expect(new Set(reasons)).toEqual(new Set(['aborted']));
  expect(budget.status().state).toBe('healthy');
});

test('it ends a wait at once, with its reason', async () => {
  expect(await settle(setUp().runner.wrap(wrapped(failing()))(abortAt(10)))).toEqual({
    error: 'stop',
    at: 10,
  });
});

test('the hooks are notified that the wait was aborted', async () => {
  const { runner, reasons } = setUp();
  await settle(runner.wrap(wrapped(failing()))(abortAt(10)));
  expect(reasons).toEqual(['aborted']);
});

test('a call whose argument is already aborted is not queued', async () => {
  const budget = new RetryBudget();
  await triggerOutage(budget);
  const send = setUp({ budget }).runner.wrap(wrapped(failing()));
  expect(await settle(send(AbortSignal.abort('stop')))).toEqual({ error: 'stop', at: 0 });
});
