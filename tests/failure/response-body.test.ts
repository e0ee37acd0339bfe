import { Readable } from 'node:stream';
import { clock, outcomeOf, settle, useFakeClock } from '../support/clock.js';
import { abortAt, failing, setUp } from '../support/tasks.js';

useFakeClock();

const nodeBody = () => new Readable({ read() {} });

test.each([
  ["axios's response.data", (data: Readable) => ({ response: { data } })],
  ["node:http's response", (response: Readable) => ({ response })],
  ["a cause's response.body", (body: Readable) => new Error('Wrapped', { cause: { response: { body } } })],
])('%s is destroyed before the wait, unless it is the last', async (_name, failureWith) => {
  const bodies = [nodeBody(), nodeBody(), nodeBody()];
  const run = outcomeOf(
    setUp().runner.run(({ attempt }) => Promise.reject(failureWith(bodies[attempt - 1]!))),
  );
  await clock.tickAsync(1);
  expect(bodies.map(({ destroyed }) => destroyed)).toEqual([true, false, false]);
  await settle(run);
  expect(bodies.map(({ destroyed }) => destroyed)).toEqual([true, true, false]);
});

test('a Node body that a hook has begun to read is left to it', async () => {
  const data = nodeBody();
  await settle(setUp({ onRetry: () => data.resume() }).runner.run(failing(1, { response: { data } })));
  expect(data.destroyed).toBe(false);
});

test("a stream on a rejected result that is no response is the task's own", async () => {
  const data = nodeBody();
  await settle(setUp({ retryIfResult: () => true }).runner.run(() => ({ ready: false, data })));
  expect(data.destroyed).toBe(false);
});

test('an error that a destroyed body emits is not an uncaught exception', async () => {
  const data = nodeBody();
  await settle(setUp().runner.run(failing(1, { response: { data } })));
  expect(() => data.emit('error', new Error('Request aborted'))).not.toThrow();
});

describe('a web body', () => {
  function rejectedResponse(cancel = jest.fn()) {
    const body = new ReadableStream({ cancel });
    const task = jest.fn().mockReturnValueOnce({ status: 503, body });
    return { body, cancel, task };
  }
  const retryIfResult = Boolean;

  test('is cancelled when the next attempt starts, and a failure to cancel is ignored', async () => {
    const { cancel, task } = rejectedResponse(jest.fn(() => Promise.reject(new Error('Gone'))));
    await settle(setUp({ retryIfResult }).runner.run(task));
    expect(cancel).toHaveBeenCalledTimes(1);
  });

  test('is left whole if the run ends during the wait', async () => {
    const { cancel, task } = rejectedResponse();
    await settle(setUp({ retryIfResult, signal: abortAt(50) }).runner.run(task));
    expect(cancel).not.toHaveBeenCalled();
  });

  test('is left to a hook that reads it', async () => {
    const { body, task } = rejectedResponse();
    const cancel = jest.spyOn(body, 'cancel');
    await settle(setUp({ retryIfResult, onRetry: () => body.getReader() }).runner.run(task));
    expect(cancel).not.toHaveBeenCalled();
  });
});
