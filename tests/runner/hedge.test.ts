import { Hedge, type HedgeContext } from '../../src/index.js';
import { outcomeOf, settle, sleep, useFakeClock } from '../support/clock.js';
import { abortAt, never, setUp } from '../support/tasks.js';

useFakeClock();

/** Each copy takes so long, and then succeeds with its number or, if the time is negative, fails with it. */
function copies(...takes: number[]) {
  const contexts: HedgeContext[] = [];
  async function task(context: HedgeContext) {
    const { attempt } = context;
    contexts.push(context);
    await sleep(Math.abs(takes[attempt - 1]!));
    return takes[attempt - 1]! < 0 ? Promise.reject(attempt) : attempt;
  }
  return { task, aborted: () => contexts.map(({ signal }) => signal.aborted) };
}

test.each([
  [[49], { value: 1, at: 49 }, [false]],
  [[60, 20], { value: 1, at: 60 }, [false, true]],
  [[500, 20], { value: 2, at: 70 }, [true, false]],
  [[-500, 20], { value: 2, at: 70 }, [true, false]],
  [[-60, 20], { value: 2, at: 70 }, [true, false]],
  [[100, -20], { value: 1, at: 100 }, [false, true]],
  [[-10, 20], { value: 2, at: 30 }, [true, false]],
  [[-100, -20], { error: 1, at: 100 }, [false, false]],
])('copies that take %j end as %j', async (takes, outcome, aborted) => {
  const given = copies(...takes);
  expect(await settle(new Hedge({ after: 50 }).run(given.task))).toEqual(outcome);
  expect(given.aborted()).toEqual(aborted);
});

test('a task that throws at once rejects, and leaves no timer', async () => {
  expect(await settle(new Hedge({ after: 50 }).run(() => JSON.parse('')))).toMatchObject({
    error: expect.any(SyntaxError),
    at: 0,
  });
});

test("the loser's run stops retrying", async () => {
  const { runner, reasons } = setUp();
  const read = new Hedge({ after: 50 }).run(({ attempt, signal }) =>
    runner.run(() => attempt > 1 || Promise.reject('Down'), { signal }),
  );
  expect(await settle(read.then((value) => sleep(1).then(() => value)))).toEqual({ value: true, at: 51 });
  expect(reasons).toEqual(['aborted']);
});

test.each([
  [10, [true]],
  [60, [true, true]],
  [200, [true, true]],
])(
  "the caller's abort at %d ms reaches every copy, the winner too, and starts no other",
  async (at, aborted) => {
    const given = copies(100, 100);
    await settle(new Hedge({ after: 50 }).run(given.task, { signal: abortAt(at) }));
    expect(given.aborted()).toEqual(aborted);
  },
);

test('a signal that is already aborted starts nothing', async () => {
  await expect(new Hedge({ after: 50 }).run(never, { signal: AbortSignal.abort('stop') })).rejects.toBe(
    'stop',
  );
});

test.each([
  ['in turn', 100],
  ['at once', 0],
])(
  'a service that is slow for everyone gets a tenth more calls, and ten, when they come %s',
  async (_name, gap) => {
    const hedge = new Hedge({ after: 10 });
    for (let call = 0; call < 500; call++) await hedge.run(() => 'quick');
    const task = jest.fn(() => sleep(50));
    await settle(
      Promise.all(Array.from({ length: 200 }, (_, index) => sleep(index * gap).then(() => hedge.run(task)))),
    );
    expect(task).toHaveBeenCalledTimes(230);
  },
);

test('with 5% of calls hanging, none takes longer than the delay and the usual time', async () => {
  const hedge = new Hedge({ after: 50 });
  const runs = Array.from({ length: 1_000 }, (_, index) =>
    outcomeOf(hedge.run(({ attempt }) => (index % 20 || attempt > 1 ? sleep(20) : never()))),
  );
  expect((await settle(Promise.all(runs))).at).toBe(70);
});

test.each<[() => unknown, string]>([
  [() => new Hedge(undefined as never), 'options must be a plain object'],
  [() => new Hedge({} as never), 'after must be a finite number of milliseconds from 0; received undefined'],
  [() => new Hedge({ after: 5, copies: 3 } as never), 'Unknown option "copies"'],
  [() => new Hedge({ after: 5 }).run(5 as never), 'task must be a function'],
  [() => new Hedge({ after: 5 }).run(never, { signal: 5 as never }), 'signal must be an AbortSignal'],
])('a validation error names its cause (%#)', async (use, message) => {
  await expect(async () => use()).rejects.toThrow(message);
});
