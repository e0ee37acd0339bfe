// Each workload has candidates, and each candidate is a function that measures one sample.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import * as lib from 'backoff-runner';
import { createRunner } from 'backoff-runner/config';
import { createRetryingFetch, isTransientError, retryAfterOf } from 'backoff-runner/http';
import * as cockatiel from 'cockatiel';
import fetchRetry from 'fetch-retry';
import ky from 'ky';
import pRetry, { makeRetriable } from 'p-retry';
import { createServer } from '../simulation/batch/servers.mjs';
import { createCockatielPolicy, LIBRARIES, createOurRunner } from './libraries.mjs';
import { measureCalls, measureWaitingRuns } from './meters.mjs';
import { OBSERVABLE_WORKLOADS } from './observables.mjs';
import { createTaskFailingTwice, succeed } from './tasks.mjs';

const HOUR = 3_600_000;
const readSignal = async ({ signal }) => signal.aborted;
const noop = () => {};
const { signal } = new AbortController();

const defineMeasurement =
  (setUp, ...load) =>
  async () =>
    measureCalls(await setUp(), ...load);
/** The named libraries as candidates, each set up with `delay` and handed to `measure`. */
const defineCandidates = (names, delay, measure) =>
  Object.fromEntries(names.map((name) => [name, () => measure(LIBRARIES[name](delay))]));

const defineRunnerMeasurement = (options, task = succeed) =>
  defineMeasurement(() => {
    const runner = createOurRunner(100, options);
    return () => runner.run(task);
  });

const defineCockatielMeasurement = (extend, task = succeed) =>
  defineMeasurement(() => {
    const policy = extend(createCockatielPolicy(100));
    return () => policy.execute(task);
  });

/** The task's result has the shape of openai's `withResponse()`, with a quota too large to delay a call. */
const defineHeadersWorkload = (budgetOptions) => ({
  ours: defineMeasurement(() => {
    const respond = createServer({ algorithm: 'token bucket', calls: 1e9, tokens: 1e9, windowMs: 60_000 });
    const result = { data: {}, response: new Response(null, respond(1)) };
    const runner = createOurRunner(100, { budget: new lib.RetryBudget(budgetOptions) });
    const task = async () => result;
    return () => runner.run(task);
  }),
});

const withTimeout = (policy) =>
  cockatiel.wrap(
    policy,
    cockatiel.timeout(1_000, { strategy: cockatiel.TimeoutStrategy.Aggressive, abortOnReturn: false }),
  );

const ORDER = { id: 1, customer: { id: 2, name: 'Tea House' }, lines: [{ sku: 'A-1' }, { sku: 'B-2' }] };
const withOrder = (call) => () => call(ORDER);

function withBreaker(policy) {
  const breaker = new cockatiel.ConsecutiveBreaker(5);
  return cockatiel.wrap(
    policy,
    cockatiel.circuitBreaker(cockatiel.handleAll, { halfOpenAfter: 1_000, breaker }),
  );
}

/** The keys are used round-robin. cockatiel has a breaker for each, in a `Map`. */
function defineKeyedWorkload(count) {
  function createKeyCycle() {
    const keys = Array.from({ length: count }, (_, index) => `tenant-${index}`);
    let callIndex = 0;
    return () => keys[callIndex++ % count];
  }
  return {
    ours: defineMeasurement(() => {
      const nextKey = createKeyCycle();
      const runner = createOurRunner(100, { budget: new lib.RetryBudget() });
      return () => runner.run(succeed, { budgetKey: nextKey() });
    }),
    cockatiel: defineMeasurement(() => {
      const nextKey = createKeyCycle();
      const retry = createCockatielPolicy(100);
      const policies = new Map(Array.from({ length: count }, () => [nextKey(), withBreaker(retry)]));
      return () => policies.get(nextKey()).execute(succeed);
    }),
  };
}

function createThrottlingError() {
  const headers = Object.fromEntries(
    Array.from({ length: 19 }, (_, index) => [`x-header-${index}`, 'value']),
  );
  const response = { status: 429, headers: { ...headers, 'retry-after': '2' } };
  return Object.assign(new Error('Too many requests'), { response });
}

const defineClassificationWorkload = (error) => ({
  ours: defineMeasurement(() => () => [isTransientError(error), retryAfterOf(error)]),
});

function createDecoratedClass(decorator) {
  class Service {
    async call() {
      return 1;
    }
  }
  Object.defineProperty(
    Service.prototype,
    'call',
    Reflect.decorate(
      [decorator],
      Service.prototype,
      'call',
      Object.getOwnPropertyDescriptor(Service.prototype, 'call'),
    ),
  );
  return Service;
}

async function createNestService() {
  const [{ Test }, { BackoffModule, Retryable }] = await Promise.all([
    import('@nestjs/testing'),
    import('backoff-runner/nestjs'),
  ]);
  const Service = createDecoratedClass(Retryable());
  return (
    await Test.createTestingModule({ imports: [BackoffModule.register()], providers: [Service] }).compile()
  ).get(Service);
}

async function* generateValues() {
  for (;;) yield 1;
}
async function* generateRows() {
  for (let id = 0; ; id++)
    yield { id, name: 'Tea', price: 5, stock: 2, unit: 'kg', shelf: 7, note: null, at: new Date(id) };
}
const defineIterationMeasurement = (create) =>
  defineMeasurement(() => {
    const iterator = create();
    return () => iterator.next();
  });

const FETCHES = {
  bare: () => fetch,
  ours: () => createRetryingFetch(createOurRunner(100)),
  ky: () => ky.create({ timeout: false }),
  'fetch-retry': () => fetchRetry(fetch),
};

/** The server has its own process, so that its CPU isn't counted. */
const defineFetchWorkload = (request) =>
  Object.fromEntries(
    Object.entries(FETCHES).map(([name, create]) => [
      name,
      defineMeasurement(
        async () => {
          const [url] = await once(
            fork(new URL('server.mjs', import.meta.url), { stdio: 'ignore' }),
            'message',
          );
          const send = create();
          return async () => (await send(url, request)).text();
        },
        8,
        2_000,
      ),
    ]),
  );

export const WORKLOADS = {
  'success on the first try': {
    bare: defineMeasurement(() => succeed),
    ...defineCandidates(Object.keys(LIBRARIES), 100, (run) => measureCalls(() => run(succeed))),
  },
  '20,000 runs wait on one signal, and are aborted': defineCandidates(
    ['ours', 'p-retry', 'es-toolkit'],
    HOUR,
    (run) => measureWaitingRuns(run, 20_000),
  ),
  'two failures and a success, from 1 ms': defineCandidates(Object.keys(LIBRARIES), 1, (run) =>
    measureCalls(() => run(createTaskFailingTwice()), 1_000),
  ),
  'two failures with a code': defineCandidates(['ours', 'cockatiel'], 1, (run) =>
    measureCalls(() => run(createTaskFailingTwice({ code: 'ECONNRESET' })), 1_000),
  ),
  'two failures with a response': defineCandidates(['ours', 'cockatiel'], 1, (run) =>
    measureCalls(
      () => run(createTaskFailingTwice({ response: { status: 503, headers: { server: 'nginx' } } })),
      1_000,
    ),
  ),
  'first try, a signal for each call': defineCandidates(
    ['ours', 'cockatiel', 'p-retry', 'es-toolkit'],
    100,
    (run) => measureCalls(() => run(succeed, signal)),
  ),
  'first try, wrap': {
    ours: defineMeasurement(() => createOurRunner(100).wrap(succeed)),
    'p-retry': defineMeasurement(() => makeRetriable(succeed, {})),
  },
  'first try, wrap, with an object argument': {
    ours: defineMeasurement(() => withOrder(createOurRunner(100).wrap(succeed))),
    'p-retry': defineMeasurement(() => withOrder(makeRetriable(succeed, {}))),
  },
  'first try, one-call form': {
    ours: defineMeasurement(() => () => lib.executeExponentialBackoff(succeed, { maxAttempts: 3 })),
    'p-retry': defineMeasurement(() => () => pRetry(succeed, { retries: 2 })),
  },
  'first try, decorator': {
    ours: defineMeasurement(async () => {
      const service = await createNestService();
      return () => service.call();
    }),
    cockatiel: defineMeasurement(async () => {
      await import('reflect-metadata');
      const service = new (createDecoratedClass(cockatiel.usePolicy(createCockatielPolicy(100))))();
      return () => service.call();
    }),
  },
  'first try, timeout': {
    ours: defineRunnerMeasurement({ attemptTimeout: 1_000 }),
    cockatiel: defineCockatielMeasurement(withTimeout),
  },
  'first try, timeout, signal read': {
    ours: defineRunnerMeasurement({ attemptTimeout: 1_000 }, readSignal),
    cockatiel: defineCockatielMeasurement(withTimeout, readSignal),
  },
  'first try, hooks': {
    ours: defineRunnerMeasurement({ onRetry: noop, onSuccess: noop, onGiveUp: noop }),
    cockatiel: defineCockatielMeasurement((policy) => {
      for (const event of ['onRetry', 'onSuccess', 'onGiveUp']) policy[event](noop);
      return policy;
    }),
  },
  'first try, budget (cockatiel: breaker)': {
    ours: defineRunnerMeasurement({ budget: new lib.RetryBudget() }),
    cockatiel: defineCockatielMeasurement(withBreaker),
  },
  'first try, budget, a response with rate-limit headers': defineHeadersWorkload({}),
  'first try, budget, the same with rateLimitHeaders': defineHeadersWorkload({ rateLimitHeaders: true }),
  'first try, budget with maxRate': {
    ours: defineRunnerMeasurement({
      budget: new lib.RetryBudget({ maxRate: { calls: 1e9, per: 10 } }),
    }),
  },
  'first try, budget with maxConcurrent': {
    ours: defineRunnerMeasurement({ budget: new lib.RetryBudget({ maxConcurrent: 20 }) }),
  },
  'first try, a strategy for each call': {
    ours: defineMeasurement(() => {
      const [runner, strategy] = [createOurRunner(100), new lib.LinearBackoffStrategy(100, 3)];
      return () => runner.run(succeed, { strategy });
    }),
  },
  'first try, a strategy of your own from config': {
    ours: defineMeasurement(() => {
      const own = ({ initialDelay, maxAttempts }) => new lib.LinearBackoffStrategy(initialDelay, maxAttempts);
      const runner = createRunner({ strategy: 'own' }, { strategies: { own } });
      return () => runner.run(succeed);
    }),
  },
  'first try, hedged': {
    ours: defineMeasurement(() => {
      const hedge = new lib.Hedge({ after: 50 });
      return () => hedge.run(succeed);
    }),
  },
  'first try, budget with 1 key': defineKeyedWorkload(1),
  'first try, budget with 100,000 keys': defineKeyedWorkload(100_000),
  'classifying a failure: a plain Error': defineClassificationWorkload(new Error('Unavailable')),
  'classifying a failure: a wrapped 429 with 20 headers': defineClassificationWorkload(
    new Error('Wrapped', { cause: createThrottlingError() }),
  ),
  'two failures, custom strategy': {
    ours: defineMeasurement(() => {
      const runner = new lib.BackOffRunner({ backOff: async (_attempt, _error, { sleep }) => sleep(1) });
      return () => runner.run(createTaskFailingTwice());
    }, 1_000),
    cockatiel: defineMeasurement(() => {
      const policy = cockatiel.retry(cockatiel.handleAll, {
        backoff: new cockatiel.DelegateBackoff(() => 1),
      });
      return () => policy.execute(createTaskFailingTwice());
    }, 1_000),
  },
  'backOff called directly, 1 ms': {
    bare: defineMeasurement(() => () => new Promise((resolve) => setTimeout(resolve, 1)), 1_000),
    ours: defineMeasurement(() => {
      const strategy = new lib.ExponentialBackoffStrategy(1, 5);
      return () => strategy.backOff(1, 'failure');
    }, 1_000),
  },
  'iterate, each item': {
    bare: defineIterationMeasurement(generateValues),
    ours: defineIterationMeasurement(() => createOurRunner(100).iterate(generateValues)),
  },
  'iterate, each row of 8 fields': {
    bare: defineIterationMeasurement(generateRows),
    ours: defineIterationMeasurement(() => createOurRunner(100).iterate(generateRows)),
  },
  ...OBSERVABLE_WORKLOADS,
  'fetch, GET': defineFetchWorkload({}),
  'fetch, PUT of 256 kB': defineFetchWorkload({ method: 'PUT', body: new Uint8Array(256_000) }),
};

function createQueuedClient() {
  const runner = createOurRunner(0, { budget: new lib.RetryBudget() });
  return (task, signal) => runner.run(task, { signal });
}

export const SCALING = Object.fromEntries(
  [1e3, 1e4, 1e5, 1e6].map((count) => [
    count.toLocaleString('en-US'),
    {
      'in a back-off wait': () => measureWaitingRuns(LIBRARIES.ours(HOUR), count),
      "in a budget's queue": () => measureWaitingRuns(createQueuedClient(), count),
    },
  ]),
);
