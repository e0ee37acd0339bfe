import {
  BackOffRunner,
  LinearBackoffStrategy,
  RetryBudget,
  type RetryBudgetOptions,
} from '../../src/index.js';
import { clock, outcomeOf, settle, sleep, time, useFakeClock } from '../support/clock.js';
import { seeded } from '../support/random.cjs';
import { getStartTimes } from './limited-runner.js';

useFakeClock();

const NO_RETRIES = { strategy: new LinearBackoffStrategy(10, 1) };

type HeaderRecord = Record<string, string>;

const createWindow = (remaining: unknown, reset: unknown = 10, limit = 10): HeaderRecord => ({
  'x-ratelimit-limit': `${limit}`,
  'x-ratelimit-remaining': `${remaining}`,
  'x-ratelimit-reset': `${reset}`,
});
const createBucket = (name: string, remaining: number, limit: number, resetMs: number): HeaderRecord => ({
  [`x-ratelimit-limit-${name}`]: `${limit}`,
  [`x-ratelimit-remaining-${name}`]: `${remaining}`,
  [`x-ratelimit-reset-${name}`]: `${resetMs}ms`,
});
const createError = (status: number, headers: HeaderRecord) =>
  Object.assign(new Error('failed'), { status, headers });

function setUp(options: RetryBudgetOptions = {}) {
  const budget = new RetryBudget({ rateLimitHeaders: true, ...options });
  const runner = new BackOffRunner(new LinearBackoffStrategy(10, 3), { budget });
  type RunOptions = Parameters<typeof runner.run>[1];
  return {
    budget,
    runner,
    announceQuota: (headers: HeaderRecord, runOptions?: RunOptions) =>
      runner.run(() => ({ headers }), runOptions),
    runBatch: (length: number, runOptions?: RunOptions) =>
      getStartTimes(Array.from({ length }, () => runner.run(time, runOptions))),
  };
}

describe('reading headers', () => {
  const headers = createWindow(7);

  test.each([
    ['fetch', new Response('', { headers })],
    ['axios, got or Octokit', { status: 200, headers }],
    ['withResponse()', { data: {}, response: new Response('', { headers }) }],
  ])('reads a result of %s', async (_, result) => {
    const { runner, budget } = setUp();
    expect(await runner.run(() => result)).toBe(result);
    expect(budget.status().remaining).toEqual({ requests: 7 });
  });

  test('reads a failure that is not retried', async () => {
    const { runner, budget } = setUp();
    await settle(runner.run(() => Promise.reject(createError(404, headers)), NO_RETRIES));
    expect(budget.status().remaining).toEqual({ requests: 7 });
  });

  test.each([
    {},
    createWindow('none'),
    createWindow(-1),
    createWindow(0, 'soon'),
    { ...createWindow(0), age: '5' },
    { ...createWindow(0), 'x-cache': 'HIT' },
  ])('ignores %j', async (ignored) => {
    const { announceQuota, runBatch, budget } = setUp();
    await announceQuota(ignored);
    expect(budget.status()).toStrictEqual({ state: 'healthy', waiting: 0 });
    expect(await runBatch(2)).toEqual([0, 0]);
  });

  test('status has the tightest quota of each unit, and a window only until its reset', async () => {
    const { announceQuota, budget } = setUp();
    await announceQuota({
      ...createBucket('tokens', 0, 100, 20_000),
      ratelimit: 'a;r=5;t=10, b;r=3;t=1, c;r=9;t=10',
    });
    expect(budget.status().remaining).toEqual({ requests: 3, tokens: 0 });
    clock.tick(1_030);
    expect(budget.status().remaining).toEqual({ requests: 5, tokens: 5 });
    clock.tick(9_270);
    expect(budget.status().remaining).toEqual({ tokens: 51 });
  });

  test('subtracts later attempts, and ignores the late response of an earlier one', async () => {
    const { runner, budget } = setUp();
    const runs = [30, 10, 40].map((duration, index) =>
      runner.run(() => sleep(duration).then(() => ({ headers: createWindow(9 - 2 * index) }))),
    );
    await clock.tickAsync(35);
    expect(budget.status().remaining).toEqual({ requests: 6 });
    await settle(Promise.all(runs));
    expect(budget.status().remaining).toEqual({ requests: 5 });
  });

  test('tracks at most 32 quotas', async () => {
    const { announceQuota, budget } = setUp();
    for (let index = 1; index <= 33; index++)
      await announceQuota({ ratelimit: `q${index};r=${1_000 - 10 * index};t=10` });
    expect(budget.status().remaining).toEqual({ requests: 679 });
  });
});

describe('a window', () => {
  test.each([
    [1, [0, 1_030, 1_230, 1_330]],
    [10, [0, 10_300, 12_300, 13_300]],
    [50, [0, 51_000, 61_000, 66_000]],
  ])(
    'of %d s admits one attempt at its reset, and then refills at the mean rate',
    async (reset, expected) => {
      const { announceQuota, runner } = setUp();
      await announceQuota(createWindow(1, reset));
      // A failure without headers leaves the estimate in place.
      const startTimes: number[] = [];
      const failAttempt = () => {
        startTimes.push(time());
        throw createError(404, {});
      };
      await settle(Promise.allSettled(expected.map(() => runner.run(failAttempt, NO_RETRIES))));
      expect(startTimes).toEqual(expected);
    },
  );

  test('is released by the first response after its reset', async () => {
    const { announceQuota, runner, runBatch } = setUp();
    await announceQuota(createWindow(0));
    void runner.run(() => sleep(50).then(() => ({ headers: createWindow(9) })));
    expect(await runBatch(3)).toEqual([10_350, 10_350, 10_350]);
  });

  test('that only a 429 reported is discarded after its reset', async () => {
    const { runner, runBatch } = setUp();
    const run = runner.run(({ attempt }) =>
      attempt > 1 ? time() : Promise.reject(createError(429, createWindow(0, 10, 1))),
    );
    expect((await settle(run)).error).toBeUndefined();
    await clock.tickAsync(5_000);
    const start = time();
    expect(await runBatch(2)).toEqual([start, start]);
  });

  test('is assumed to be shared if it falls faster than our attempts explain', async () => {
    const { announceQuota, runner, budget } = setUp();
    for (let index = 0; index < 200; index++) await announceQuota(createWindow(1_000 - 3 * index, 10, 1_000));
    await runner.run(time);
    expect(budget.status().remaining).toEqual({ requests: 400 });
  });

  test.each([
    [10_000, 10_300],
    [9_999, 0],
    [0, 0],
  ])('of 10 s under a maxRetryAfter of %d delays a run by %d ms', async (maxRetryAfter, expected) => {
    const { announceQuota, runBatch } = setUp();
    await announceQuota(createWindow(0));
    expect(await runBatch(1, { maxRetryAfter })).toEqual([expected]);
  });

  test.each([
    [11, 11_330],
    [12, 0],
  ])(
    'with an epoch reset in %d s, under a maxRetryAfter of 10 s, delays by %d ms',
    async (seconds, expected) => {
      const { announceQuota, runBatch } = setUp();
      await announceQuota({ ...createWindow(0, 1.8e9 + seconds), date: new Date(1.8e12).toUTCString() });
      expect(await runBatch(1, { maxRetryAfter: 10_000 })).toEqual([expected]);
    },
  );
});

describe('a token bucket', () => {
  test.each([
    ['requests', createBucket('requests', 1, 11, 1_000), [0, 100, 200]],
    ['tokens', createBucket('tokens', 5, 15, 1_000), [0, 500, 1_000]],
    ['output tokens', createBucket('output-tokens', 1, 11, 1_000), [0, 100, 200]],
    ['a day', createBucket('requests', 0, 86_400, 86_400_000), [1_000, 2_000, 3_000]],
  ])('of %s paces runs of weight 5', async (_, headers, expected) => {
    const { announceQuota, runner } = setUp();
    await announceQuota(headers);
    const runs = expected.map(() => runner.run(time, { weight: 5 }));
    expect(await getStartTimes(runs)).toEqual(expected);
  });

  test('admits a run heavier than its capacity once it is full', async () => {
    const { announceQuota, runBatch } = setUp();
    await announceQuota(createBucket('tokens', 0, 10, 1_000));
    expect(await runBatch(1, { weight: 500 })).toEqual([1_000]);
  });

  test('refills from 200 ms after the start of a slow request', async () => {
    const { runner, budget } = setUp();
    await settle(
      runner.run(() => sleep(700).then(() => ({ headers: createBucket('tokens', 0, 100, 1_000) }))),
    );
    expect(budget.status().remaining).toEqual({ tokens: 50 });
  });

  test.each([
    [429, 10_000, 2_600],
    [429, 100_000, 16_000],
    [404, 10_000, 100],
  ])('after a %d, with a reset of %d ms, admits at %d ms', async (status, resetMs, expected) => {
    const { runner, announceQuota, runBatch, budget } = setUp();
    await outcomeOf(runner.run(() => Promise.reject(createError(status, {})), NO_RETRIES));
    budget.reset();
    await announceQuota(createBucket('tokens', 0, 100, resetMs));
    expect(await runBatch(1)).toEqual([expected]);
  });
});

describe('a first attempt under an exhausted quota', () => {
  test('starts at half of the time to its deadline', async () => {
    const { announceQuota, runBatch } = setUp();
    await announceQuota(createWindow(0));
    expect(await runBatch(2, { totalTimeout: 4_000 })).toEqual([2_000, 2_000]);
  });

  test('does not start early on an assumed signal lifetime', async () => {
    const { announceQuota, runBatch } = setUp();
    await announceQuota(createWindow(0, 50));
    expect(await runBatch(1, { signal: new AbortController().signal })).toEqual([51_000]);
  });

  test('starts at once under maxWait: 0', async () => {
    const { announceQuota, runBatch } = setUp({ maxWait: 0 });
    await announceQuota(createWindow(0));
    expect(await runBatch(2)).toEqual([0, 0]);
  });

  test('starts when the runner is closed', async () => {
    const { announceQuota, runner } = setUp();
    await announceQuota(createWindow(0));
    const run = runner.run(time);
    await clock.tickAsync(100);
    void runner.close();
    expect(await getStartTimes([run])).toEqual([100]);
  });

  test.each([{}, { maxConcurrent: 1 }])('does not deadlock when nested, with %j', async (options) => {
    const { announceQuota, runner } = setUp(options);
    await announceQuota(createWindow(1));
    expect(await getStartTimes([runner.run(() => runner.run(time))])).toEqual([10_300]);
  });
});

test('a quota belongs to one key, outlasts reset(), and is evicted only after its own reset', async () => {
  const { announceQuota, runBatch, budget } = setUp();
  await announceQuota(
    { ...createWindow(0, 600), ...createBucket('tokens', 0, 10, 1_000) },
    { budgetKey: 'a' },
  );
  expect(await runBatch(1, { budgetKey: 'b' })).toEqual([0]);
  budget.reset();
  clock.tick(300_000);
  expect(budget.status('a').remaining).toEqual({ requests: 0, tokens: 10 });
  clock.tick(400_000);
  expect(budget.status('a').remaining).toBeUndefined();
});

test.each(Array.from({ length: 30 }, (_, seed) => seed))(
  'with random headers, weights and deadlines, every run gets an attempt and settles (seed %d)',
  async (seed) => {
    const random = seeded(seed);
    jest.spyOn(Math, 'random').mockImplementation(random);
    const pickItem = <T>(...items: T[]) => items[Math.floor(random() * items.length)]!;
    const { runner } = setUp();
    const attempted = new Set<number>();
    const runs = Array.from({ length: 20 }, async (_, index) => {
      await sleep(pickItem(0, 100, 3_000));
      const task = async () => {
        attempted.add(index);
        await sleep(pickItem(0, 20, 400));
        const headers = pickItem(
          createWindow(pickItem(0, 1, 50, -1), pickItem(0, 1, 59, 9_999), pickItem(0, 1, 10)),
          createBucket(
            pickItem('tokens', 'requests'),
            pickItem(0, 5),
            pickItem(0, 5, 900),
            pickItem(0, 9, 5e4),
          ),
        );
        if (random() < 0.2) throw createError(pickItem(429, 503), headers);
        return { headers };
      };
      return outcomeOf(
        runner.run(task, { weight: pickItem(1, 2.5, 5_000), totalTimeout: pickItem(undefined, 500, 20_000) }),
      );
    });
    expect((await settle(Promise.all(runs))).error).toBeUndefined();
    expect(attempted.size).toBe(20);
  },
);
