// Virtual time and seeded randomness: these figures are the same on every machine.
import { node } from '../support/subprocess.js';

const checkLimits = (...scenarios: string[]) => node(['tests/bench/check-limits.mjs', ...scenarios]);

test('the budget keeps its limits in an outage, a collapse, a rate limit and a flaky service', async () => {
  const { stdout } = await checkLimits(
    'outage of 30 s',
    'collapse after a 5 s stall',
    '3,000 at 200/s',
    '2,000 calls of 5 s at 10/s',
    'flaky 30%',
    '300 pollers',
  );
  expect(stdout).toContain('6 of 6 scenarios pass');
});

test('checking a scenario that does not exist fails', async () => {
  await expect(checkLimits('earthquake')).rejects.toThrow('No scenario has "earthquake" in its name');
});

/** Evaluates `expression` in a new process, with the exports of the simulation's `modules` in scope as `api`. */
async function evaluate(modules: string[], expression: string) {
  const imports = modules.map((path) => `await import('./tests/bench/simulation/${path}.mjs')`);
  const { stdout } = await node([
    '-e',
    `(async () => {
      const api = Object.assign({}, ${imports.join(', ')});
      console.log(JSON.stringify(await (${expression})));
    })()`,
  ]);
  return JSON.parse(stdout);
}

test('a generated scenario has the same result in any thread, whatever ran before it', async () => {
  const measureRange = (first, count) =>
    evaluate(
      ['generated/measure'],
      `api.measureGenerated({ first: ${first}, count: ${count} }, ['with the budget', 'plain back-off'])`,
    );
  const inRange = await measureRange(1, 6);
  const [alone] = await measureRange(6, 1);
  expect(inRange.at(-1)).toEqual(alone);
  // The figures in the docs are valid only while a number generates the same scenario.
  expect(alone.results['plain back-off']).toMatchObject({ callers: 68, failed: 407 });
});

test.each(['cancel', 'shutdown', 'mixed'])(
  'plain back-off has its default result in the %s mode',
  async (mode) => {
    // Scenario 8 has no deadline, so all of these modes apply to it.
    const runPlain = (argument) =>
      evaluate(
        ['clients', 'run-scenario', 'generated/modes'],
        `api.runScenario(api.generateScenarioInMode(8, ${argument}), api.createPlainClient)`,
      );
    expect(await runPlain(`'${mode}'`)).toEqual(await runPlain('undefined'));
  },
);

test('the mixed mode counts the healthy calls that a client rejects', async () => {
  const { rejectedHealthyCalls } = await evaluate(
    ['run-scenario', 'generated/modes'],
    `api.runScenario(
      { ...api.generateScenarioInMode(6, 'mixed'), healthyEndpoint: { callCount: 7, intervalMs: 100 } },
      () => () => Promise.reject(new Error('Rejected')),
    )`,
  );
  expect(rejectedHealthyCalls).toBe(7);
});

test('a batch that is sent at once, with no retry, loses every call beyond the first window', async () => {
  const result = await evaluate(
    ['batch/batches', 'batch/run-batch'],
    `api.runBatch(
      api.BATCHES.find(({ name }) => name === 'fixed window of 30 s, 1'),
      (_batch, sendRequest) => async (weight) => {
        if ((await sendRequest(weight)).status !== 200) throw new Error('Throttled');
      },
      1,
    )`,
  );
  expect(result).toMatchObject({ lostCount: 1_700, throttledCount: 1_700 });
});

describe('under contention', () => {
  type Metrics = Record<'writes' | 'time', number>;
  let results: Record<string, Record<'ours' | 'aws', Metrics>>;
  beforeAll(async () => {
    const { stdout } = await node(['tests/bench/simulation/short-contention.mjs']);
    results = JSON.parse(stdout);
  });

  test.each(['no back-off', 'none', 'equal', 'full', 'decorrelated'])(
    "%s matches AWS's simulator",
    (jitter) => {
      const { ours, aws } = results[jitter]!;
      expect(Math.abs(ours.writes / aws.writes - 1)).toBeLessThanOrEqual(0.05);
      expect(ours.time).toBeLessThanOrEqual(aws.time * 1.1);
    },
  );
});
