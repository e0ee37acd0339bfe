import { type BackOffRunner, ConstantBackoffStrategy } from '../../src/index.js';
import { settleAmongOthers, sleep, time, useFakeClock } from '../support/clock.js';
import { exact, failing } from '../support/tasks.js';
import { setUpLimitedRunner, CONCURRENCY_OF_ONE, createTimedTask } from './limited-runner.js';
import { times } from './scenario.js';

useFakeClock();

/** Twenty workers keep ten slots busy for two minutes. */
function setUpBusyRunner() {
  const { runner } = setUpLimitedRunner({ maxConcurrent: 10 });
  async function work() {
    while (time() < 120_000) await runner.run(createTimedTask(2_000));
  }
  return { runner, startWorkers: () => Promise.all(times(20, work)) };
}

test('a run that has failed often is admitted under steady load', async () => {
  const { runner, startWorkers } = setUpBusyRunner();
  void startWorkers();
  const strategy = new ConstantBackoffStrategy(10, 10, exact);
  expect((await settleAmongOthers(runner.run(failing(4), { strategy }))).at).toBeLessThan(30_000);
});

test('new work is admitted beside an attempt whose nested runs never end', async () => {
  const { runner, startWorkers } = setUpBusyRunner();
  void runner.run(startWorkers);
  expect((await settleAmongOthers(sleep(1).then(() => runner.run(time)))).at).toBeLessThan(65_000);
});

describe('a task that starts its own successor', () => {
  interface TaskBehaviour {
    work?: () => Promise<unknown>;
    /** What it does once the successor has been started. */
    cleanUp?: () => Promise<unknown>;
  }

  /** Polls for 20 s, and returns the times at which the polls began. */
  function poll(
    runner: BackOffRunner,
    { work = createTimedTask(100), cleanUp }: TaskBehaviour = {},
    starts: number[] = [],
  ) {
    void runner.run(async () => {
      starts.push(time());
      await work();
      if (time() < 20_000) poll(runner, { work, ...(cleanUp && { cleanUp }) }, starts);
      await cleanUp?.();
    });
    return starts;
  }

  const measureCompletionTime = async (runner: BackOffRunner, arrival: number) =>
    (await settleAmongOthers(sleep(arrival).then(() => runner.run(time)))).at;

  test.each([1, 5])('lets other runs be admitted, where %i of them fill the slots', async (maxConcurrent) => {
    const { runner } = setUpLimitedRunner({ maxConcurrent });
    times(maxConcurrent, () => poll(runner));
    expect(await measureCompletionTime(runner, 10_050)).toBeLessThanOrEqual(10_300);
  });

  test('does so even if it goes on for a while afterwards', async () => {
    const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
    poll(runner, { cleanUp: createTimedTask(50) });
    expect(await measureCompletionTime(runner, 10_050)).toBeLessThan(11_500);
  });

  test('does so even if a run of its own has the slot just then', async () => {
    const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
    function save() {
      void runner.run(async () => {
        await sleep(100);
        const saving = runner.run(createTimedTask(20));
        if (time() < 20_000) save();
        await saving;
      });
    }
    save();
    expect(await measureCompletionTime(runner, 10_050)).toBeLessThan(11_500);
  });

  test('does so even if it is started from a run on another key', async () => {
    const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
    function relay() {
      void runner.run(async () => {
        await sleep(100);
        if (time() < 20_000) await runner.run(relay, { budgetKey: 'other' });
      });
    }
    relay();
    expect(await measureCompletionTime(runner, 10_050)).toBeLessThanOrEqual(10_300);
  });

  test('is hardly held up by the runs that it awaits', async () => {
    const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
    const starts = poll(runner, { work: () => sleep(60).then(() => runner.run(createTimedTask(40))) });
    expect(await measureCompletionTime(runner, 10_050)).toBeLessThan(10_500);
    expect(starts).toHaveLength(200);
  });

  test('delays no reentrant acquire of another slot', async () => {
    const { runner } = setUpLimitedRunner({ maxConcurrent: 2 });
    poll(runner, { cleanUp: createTimedTask(5_000) });
    const fanOut = runner.run(() => Promise.all(times(1_000, () => runner.run(createTimedTask(7)))));
    expect((await settleAmongOthers(fanOut)).at).toBeLessThanOrEqual(7_000);
  });

  test('goes on without a pause while no run waits, even where no run may queue', async () => {
    const { runner } = setUpLimitedRunner({ ...CONCURRENCY_OF_ONE, maxWaiting: 0 });
    const starts = poll(runner);
    await settleAmongOthers(sleep(0));
    expect(starts).toEqual(times(200, (index) => index * 100));
  });
});

test('tasks that fill every slot can await a shared run on another key', async () => {
  const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
  const login = sleep(10).then(() => runner.run(createTimedTask(100), { budgetKey: 'login' }));
  const orders = Promise.all(times(3, () => runner.run(() => login)));
  expect(await settleAmongOthers(orders)).toEqual({ value: [10, 10, 10], at: 110 });
});

test('an attempt that awaits one run after another is not held up by a queue', async () => {
  const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
  const pages = runner.run(async () => {
    for (let page = 0; page < 20; page++) await runner.run(createTimedTask(10));
  });
  void runner.run(time);
  expect((await settleAmongOthers(pages)).at).toBe(200);
});

test('the runs inside one that no run awaits are not held up', async () => {
  const { runner } = setUpLimitedRunner(CONCURRENCY_OF_ONE);
  let inner: number | undefined;
  const audit = async () => (inner = await sleep(100).then(() => runner.run(time)));
  void runner.run(() => sleep(10).then(() => void runner.run(audit)));
  await settleAmongOthers(runner.run(time));
  expect(inner).toBe(110);
});
