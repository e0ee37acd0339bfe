import { deepEqual, equal, ok } from 'node:assert/strict';
import { test } from 'node:test';
import {
  BackOffRunner,
  ConstantBackoffStrategy,
  giveUpOf,
  NoJitter,
  RejectedResultError,
} from 'backoff-runner';
import * as cockatiel from 'cockatiel';
import { compareBreaker } from './breaker.mjs';
import {
  abortAfter,
  boom,
  fail,
  keepsProcessAlive,
  never,
  observe,
  sleep,
  throwing,
  withStatus,
} from './observe.mjs';

const { handleAll, handleType, handleWhen, handleWhenResult, wrap } = cockatiel;

const retry = (filter = handleAll) =>
  cockatiel.retry(filter, { maxAttempts: 4, backoff: new cockatiel.ConstantBackoff(100) });
const timeout = (ms) => cockatiel.timeout(ms, cockatiel.TimeoutStrategy.Aggressive);
const runner = new BackOffRunner(new ConstantBackoffStrategy(100, 5, { jitter: new NoJitter() }));

const theirs = (task, policy) => observe(task, (recorded) => policy.execute(recorded));
const ours = (task, options) => observe(task, (recorded) => runner.run(recorded, options));

const isBusy = (error) => error.message === 'Busy';
const ERRORS = [
  new RangeError('Busy'),
  new RangeError(),
  new URIError(),
  new Error('Busy'),
  boom,
  withStatus(401),
];

const FILTERS = {
  handleAll: [handleAll, { retryIf: () => true }],
  orType: [handleType(RangeError).orType(URIError), { retryOn: [RangeError, URIError] }],
  handleWhen: [handleWhen(isBusy), { retryIf: isBusy }],
  orWhen: [
    handleType(RangeError).orWhen(isBusy),
    { retryIf: (error) => error instanceof RangeError || isBusy(error) },
  ],
  'a type with a test': [handleType(RangeError, isBusy), { retryOn: RangeError, retryIf: isBusy }],
  handleWhenResult: [handleWhenResult(isBusy), { retryIfResult: isBusy, retryIf: () => false }],
};

for (const [name, [filter, options]] of Object.entries(FILTERS)) {
  test(`${name} retries the same errors, as often`, async () => {
    for (const error of ERRORS) {
      const task = () => Promise.reject(error);
      deepEqual(await ours(task, options), await theirs(task, retry(filter)));
    }
  });
}

test('attempts that run out on a rejected result', async () => {
  const [filter, options] = FILTERS.handleWhenResult;
  const busy = { message: 'Busy' };
  const their = await theirs(() => busy, retry(filter));
  const our = await ours(() => busy, options);
  deepEqual(our.calls, their.calls);
  equal(their.value, busy);
  ok(our.error instanceof RejectedResultError);
  equal(our.error.result, busy);
});

test('an abort during a wait', async () => {
  deepEqual(await observe(fail, (task) => retry().execute(task, abortAfter(50))), {
    calls: [0, 100],
    error: boom,
    at: 100,
  });
  deepEqual(await observe(fail, (task) => runner.run(task, { signal: abortAfter(50) })), {
    calls: [0],
    error: new Error('Stop'),
    at: 50,
  });
});

test('the number of the first attempt', async () => {
  equal((await theirs(({ attempt }) => attempt, retry())).value, 0);
  equal((await ours(({ attempt }) => attempt)).value, 1);
});

test('a timeout inside the retry, and around it', async () => {
  deepEqual(
    (await ours(never, { attemptTimeout: 30 })).calls,
    (await theirs(never, wrap(retry(), timeout(30)))).calls,
  );
  equal((await theirs(never, wrap(timeout(30), retry()))).at, 30);
  equal((await ours(never, { totalTimeout: 30 })).at, 30);
});

test('dangerouslyUnref', async () => {
  equal(await keepsProcessAlive((task) => retry().execute(task)), true);
  equal(await keepsProcessAlive((task) => retry().dangerouslyUnref().execute(task)), false);
  equal(await keepsProcessAlive((task) => runner.run(task, { unref: true })), false);
});

test('usePolicy appends a context, and wrap does not', async () => {
  const countArguments = (...args) => args.length;
  const method = { value: countArguments };
  cockatiel.usePolicy(retry())({}, 'method', method);
  equal(await method.value('id'), 2);
  equal(await runner.wrap(countArguments)('id'), 1);
});

test('fallback', async () => {
  const throwNewError = () => throwing(new Error('Down'))();
  deepEqual(
    await observe(throwNewError, (task) => runner.run(task).catch((error) => giveUpOf(error).reason)),
    await theirs(throwNewError, wrap(cockatiel.fallback(handleAll, 'exhausted'), retry())),
  );
});

compareBreaker(({ task, isFailure, timeLimit, probeEvery, onOpen, onClose }) => {
  const breaker = cockatiel.circuitBreaker(handleWhen(isFailure), {
    halfOpenAfter: probeEvery,
    breaker: new cockatiel.ConsecutiveBreaker(5),
  });
  breaker.onBreak(onOpen);
  breaker.onReset(onClose);
  return {
    call: () => wrap(breaker, timeout(timeLimit)).execute(task),
    isOpen: () => breaker.state === cockatiel.CircuitState.Open,
    isRefusal: (error) => error instanceof cockatiel.BrokenCircuitError,
  };
});

test('a cooperative timeout waits for its task, and attemptTimeout does not', async () => {
  const slow = () => sleep(80).then(() => 'late');
  equal((await theirs(slow, cockatiel.timeout(50, cockatiel.TimeoutStrategy.Cooperative))).at, 80);
  equal((await ours(slow, { attemptTimeout: 50, retryIf: () => false })).at, 50);
});

test("unref leaves an attempt's timer keeping the process alive", async () => {
  equal(await keepsProcessAlive((task) => runner.run(task, { unref: true, attemptTimeout: 50 })), true);
});
