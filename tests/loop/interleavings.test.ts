import fc from 'fast-check';
import { type AttemptContext, BackOffRunner, ConstantBackoffStrategy, RetryBudget } from '../../src/index.js';
import { after, settle, sleep, useFakeClock } from '../support/clock.js';
import { boom, exact, listenersOn, never } from '../support/tasks.js';

useFakeClock();

// Multiples of 10, so that events often fall on the same instant.
const moment = fc.nat(20).map((n) => n * 10);
const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const step = fc.record({
  takes: fc.nat(5).map((n) => n * 10),
  does: fc.constantFrom('fail', 'fail', 'fail', 'succeed'),
});
const timeout = maybe(moment.map((ms) => ms + 10));

const plan = fc.record({
  attempts: fc.array(step, { minLength: 4, maxLength: 4 }),
  retryIf: maybe(step),
  onRetry: maybe(step),
  abortAt: maybe(moment),
  attemptTimeout: timeout,
  totalTimeout: timeout,
  via: fc.constantFrom('run', 'wrap', 'iterate'),
});

const scenario = fc.record({
  plans: fc.array(plan, { minLength: 1, maxLength: 25, size: 'max' }),
  delay: fc.constantFrom(0, 10, 50),
  closeAt: maybe(moment),
  budget: maybe(
    fc.record({
      maxWait: fc.constantFrom(0, 50, Infinity),
      maxWaiting: fc.constantFrom(2, 10_000),
      minPerSecond: fc.constantFrom(2, 100),
    }),
  ),
});

type Plan = typeof plan extends fc.Arbitrary<infer T> ? T : never;

async function perform({ takes, does }: Plan['attempts'][number]) {
  if (takes) await sleep(takes);
  if (does === 'fail') throw boom;
  return true;
}

/** Starts a run, and returns the log of all that it does. */
function start(
  runner: BackOffRunner,
  { attempts, retryIf, onRetry, abortAt, via, ...timeouts }: Plan,
  stopped: { closed: boolean },
) {
  const log: string[] = [];
  const controller = new AbortController();
  if (abortAt !== undefined) after(abortAt, () => controller.abort());
  let calls = 0;
  const task = (context?: AttemptContext) => {
    const forbidden = controller.signal.aborted || context?.signal?.aborted || (stopped.closed && calls > 0);
    log.push(forbidden ? 'forbidden call' : 'call');
    const next = attempts[calls++]!;
    return next.takes === 50 && (timeouts.attemptTimeout ?? timeouts.totalTimeout) ? never() : perform(next);
  };
  const options = {
    ...timeouts,
    signal: controller.signal,
    retryIf:
      retryIf &&
      (() => {
        log.push('callback');
        return perform(retryIf);
      }),
    onRetry:
      onRetry &&
      (() => {
        log.push('callback');
        return perform(onRetry);
      }),
    onSuccess: () => log.push('success'),
    onGiveUp: () => log.push('give-up'),
  };
  const run = {
    run: () => runner.run(task, options),
    wrap: () => runner.wrap(task, options)(),
    async iterate() {
      for await (const item of runner.iterate((context) => [task(context)], options)) return item;
    },
  }[via]();
  const done = run.then(
    () => log.push('resolved'),
    () => log.push('rejected'),
  );
  return { log, controller, done };
}

test('in any interleaving a run settles once, fires one last hook, calls nothing after it and leaves nothing', async () => {
  await fc.assert(
    fc.asyncProperty(scenario, async ({ plans, delay, closeAt, budget: budgetOptions }) => {
      const budget = budgetOptions && new RetryBudget(budgetOptions);
      const shared = new AbortController().signal;
      const runner = new BackOffRunner(new ConstantBackoffStrategy(delay, 4, exact), {
        budget,
        signal: shared,
      });
      const stopped = { closed: false };
      if (closeAt !== undefined) {
        after(closeAt, () => {
          stopped.closed = true;
          runner.close();
        });
      }

      const runs = plans.map((each) => start(runner, each, stopped));
      await settle(Promise.all(runs.map(({ done }) => done)));

      for (const { log, controller } of runs) {
        expect(log.join(' ')).toMatch(/^call( call| callback)* (success resolved|give-up rejected)$/);
        // The signal of the last attempt follows the caller's, until that aborts or it is collected.
        controller.abort();
        expect(listenersOn(controller.signal)).toBe(0);
      }
      expect(listenersOn(shared)).toBe(0);
      expect(budget?.waiting ?? 0).toBe(0);
    }),
    { seed: 2, numRuns: 200 },
  );
});
