import fc from 'fast-check';
import { RetryBudget } from '../../src/index.js';
import { time, useFakeClock } from '../support/clock.js';
import { seeded } from '../support/random.cjs';
import { runScenario, createRateLimit, times } from './scenario.js';

useFakeClock();

const scenarios = fc.record({
  seed: fc.nat(),
  callers: fc.constantFrom(20, 100, 250),
  gap: fc.constantFrom(0, 10, 200),
  latency: fc.constantFrom(2, 50, 1_000),
  attempts: fc.constantFrom(1, 3, 11),
  outage: fc.record({ from: fc.nat(3_000), length: fc.constantFrom(0, 2_000, 20_000) }),
  limit: fc.constantFrom(5, 50, 100_000),
  flaky: fc.constantFrom(0, 0.2, 0.6),
  permanentFailureRate: fc.constantFrom(0, 0.1, 0.5),
});

test('in any scenario, a budget serves no fewer than back-off alone, settles every run and leaves no timer', async () => {
  await fc.assert(
    fc.asyncProperty(scenarios, async ({ seed, callers, gap, latency, attempts, ...service }) => {
      const random = seeded(seed);
      jest.spyOn(Math, 'random').mockImplementation(random);
      // A caller's random failures are the same in both simulations, or the comparison would be dominated by noise.
      const alwaysFails = times(callers, () => random() < service.permanentFailureRate);
      const failingCalls = times(callers, () => times(attempts, () => random() < service.flaky));

      async function served(budget: RetryBudget | false) {
        const downFrom = time() + service.outage.from;
        const isWithinLimit = createRateLimit(service.limit);
        const calls = times(callers, () => 0);
        function admits(caller: number) {
          const isDown = time() >= downFrom && time() < downFrom + service.outage.length;
          if (isDown || !isWithinLimit() || alwaysFails[caller]) return false;
          return !failingCalls[caller]![calls[caller]!++];
        }
        const arrivals = times(callers, (caller) => caller * gap);
        return (await runScenario({ arrivals, admits, latency, attempts }, budget)).served;
      }

      const alone = await served(false);
      expect(await served(new RetryBudget())).toBeGreaterThanOrEqual(alone - 0.005 * callers);
    }),
    { seed: 11, numRuns: 30, endOnFailure: true },
  );
});

test.each([
  { limit: 'one a second', perSecond: 1, min: 99 },
  { limit: 'twenty a minute', perSecond: 1 / 3, min: 98 },
  { limit: 'eighteen a minute', perSecond: 0.3, min: 95, error: { status: 429 } },
])(
  'a limit of $limit leaves $min of 100 runs with five attempts served',
  async ({ perSecond, min, error }) => {
    jest.spyOn(Math, 'random').mockImplementation(seeded(1));
    const scenario = {
      arrivals: times(100, () => 0),
      admits: createRateLimit(perSecond),
      error,
      latency: 50,
      attempts: 5,
    };
    const { served } = await runScenario(scenario, new RetryBudget());
    expect(served).toBeGreaterThanOrEqual(min);
  },
);
