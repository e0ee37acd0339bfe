import { giveUpOf, Hedge, type HedgeContext, PermanentError } from '../../src/index.js';
import { settle, settleAmongOthers, sleep, useFakeClock } from '../support/clock.js';
import { never, setUp } from '../support/tasks.js';

useFakeClock();

const unavailable = { status: 503 };
const abort = new DOMException('Stop', 'AbortError');

/** The first copy does as it is told, and the second answers. */
const replicas = (first: () => unknown) => jest.fn(({ attempt }) => (attempt === 1 ? first() : 'second'));

test('a dead replica costs no caller, no time and no credit', async () => {
  const hedge = new Hedge({ after: 50 });
  const task = replicas(() => Promise.reject(unavailable));
  for (let call = 0; call < 100; call++)
    expect(await settle(hedge.run(task))).toEqual({ value: 'second', at: 0 });
  expect(task).toHaveBeenCalledTimes(200);
  expect(await settle(hedge.run(replicas(never)))).toEqual({ value: 'second', at: 50 });
});

test('a replica that hangs costs no caller either, if its copy can time out', async () => {
  const hedge = new Hedge({ after: 50 });
  const first = setUp({ attemptTimeout: 2_000 }).runner.wrap(never);
  for (let call = 0; call < 30; call++)
    expect(await settleAmongOthers(hedge.run(replicas(first)))).toMatchObject({ value: 'second' });
});

test.each<[string, () => unknown]>([
  ['a wrong request', () => Promise.reject({ status: 400 })],
  ['a cancellation', () => Promise.reject(abort)],
  ['a PermanentError', () => Promise.reject(new PermanentError(unavailable))],
  [
    'an inner run that ended for good',
    () => setUp().runner.run(() => Promise.reject(new PermanentError({ status: 503 }))),
  ],
])('%s starts no second copy', async (_, first) => {
  const task = replicas(first);
  expect(await settle(new Hedge({ after: 50 }).run(task))).toHaveProperty('error');
  expect(task).toHaveBeenCalledTimes(1);
});

test("the caller's abort starts none, but a client's own abort does", async () => {
  const controller = new AbortController();
  function abortThenFail() {
    controller.abort();
    return Promise.reject(unavailable);
  }
  const run = (first: () => unknown) =>
    settle(new Hedge({ after: 50 }).run(replicas(first), { signal: controller.signal }));
  expect(await run(() => Promise.reject(abort))).toMatchObject({ value: 'second' });
  expect(await run(abortThenFail)).toMatchObject({
    error: unavailable,
  });
});

test.each([10, 70])('there is never a third, when each copy fails after %d ms', async (takes) => {
  const task = jest.fn(({ attempt }) =>
    sleep(attempt * 3 * takes - 2 * takes).then(() => Promise.reject(`copy ${attempt}`)),
  );
  expect(await settle(new Hedge({ after: 30 }).run(task))).toMatchObject({ error: 'copy 2' });
  expect(task).toHaveBeenCalledTimes(2);
});

describe.each([
  ['first', 100, 200],
  ['last', 200, 100],
])('where both copies fail, and the graver failure comes %s', (_, graverTakes, otherTakes) => {
  const throttled = (seconds: number) => ({ status: 429, headers: { 'retry-after': String(seconds) } });
  const failingWith = (graver: unknown, other: unknown) =>
    jest.fn(async ({ attempt }) => {
      await sleep(attempt === 1 ? graverTakes : otherTakes);
      throw attempt === 1 ? graver : other;
    });

  test.each([
    ['a wrong password', { status: 401 }, unavailable],
    ['a named wait', throttled(30), unavailable],
    ['a longer wait', throttled(30), throttled(5)],
  ])('the hedge rejects with %s', async (_, graver, other) => {
    const { error } = await settle(new Hedge({ after: 10 }).run(failingWith(graver, other)));
    expect(error).toBe(graver);
  });

  test('the hedge rejects with the cause of a PermanentError', async () => {
    const cause = { status: 503 };
    const { error } = await settle(
      new Hedge({ after: 10 }).run(failingWith(new PermanentError(cause), throttled(30))),
    );
    expect(error).toBe(cause);
    expect(giveUpOf(error)).toEqual({ name: undefined, attempts: 2, reason: 'not-retryable' });
  });

  test('a runner around the hedge repeats no non-retryable failure', async () => {
    const task = failingWith(new PermanentError('No such account'), unavailable);
    const run = setUp().runner.run(() => new Hedge({ after: 10 }).run(task));
    expect(await settle(run)).toMatchObject({ error: 'No such account' });
    expect(task).toHaveBeenCalledTimes(2);
  });
});

test.each<[string, (task: () => Promise<never>) => Promise<unknown>]>([
  ['a runner that retries everything', (task) => setUp({ retryIf: () => true }).runner.run(task)],
  ['another hedge', (task) => new Hedge({ after: 10 }).run(task)],
])('%s does not retry the cause of a PermanentError in a hedge', async (_, run) => {
  const cause = { status: 503 };
  const task = jest.fn(() => Promise.reject(new PermanentError(cause)));
  expect((await settle(run(() => new Hedge({ after: 10 }).run(task)))).error).toBe(cause);
  expect(task).toHaveBeenCalledTimes(1);
});

test("the caller's abort outranks a named wait", async () => {
  const controller = new AbortController();
  function task({ attempt, signal }: HedgeContext) {
    if (attempt === 1) return Promise.reject({ status: 429, headers: { 'retry-after': '30' } });
    controller.abort('Left');
    return Promise.reject(signal.reason);
  }
  const run = new Hedge({ after: 50 }).run(task, { signal: controller.signal });
  expect(await settle(run)).toMatchObject({ error: 'Left' });
});
