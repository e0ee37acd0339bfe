import { deepEqual, equal, ok } from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  BackOffRunner,
  BudgetRefusedError,
  ImmediatelyFailingBackoffStrategy,
  RetryBudget,
} from 'backoff-runner';
import { never, observe, sleep, withStatus } from './observe.mjs';

const OUTAGE = { from: 1_000, to: 61_000 };
const LENGTH = 80_000;
const INTERVAL = 200;

function createBudgetBreaker({ task, isFailure, timeLimit, probeEvery, onOpen, onClose }) {
  const onChange = ({ state }) => ({ down: onOpen, healthy: onClose })[state]?.();
  const budget = new RetryBudget({ maxWait: 0, minPerSecond: 1_000 / probeEvery, onChange });
  const runner = new BackOffRunner(new ImmediatelyFailingBackoffStrategy(), {
    budget,
    attemptTimeout: timeLimit,
    retryIf: isFailure,
  });
  return {
    call: runner.wrap(task),
    isOpen: () => budget.status().state === 'down',
    isRefusal: (error) => error instanceof BudgetRefusedError,
  };
}

/** Calls a service five times a second. During the outage, the service calls `simulateFailure`. */
async function runScenario(createBreaker, simulateFailure) {
  const service = async () =>
    Date.now() >= OUTAGE.from && Date.now() < OUTAGE.to ? simulateFailure() : 'ok';
  const events = [];
  const callers = [];
  const { calls } = await observe(service, async (task) => {
    const { call, isOpen, isRefusal } = createBreaker({
      task,
      isFailure: (error) => error.status !== 404,
      timeLimit: 100,
      probeEvery: 10_000,
      onOpen: () => events.push('open'),
      onClose: () => events.push('close'),
    });
    for (let at = 0; at < LENGTH; at += INTERVAL) {
      await sleep(at - Date.now());
      const wasOpen = isOpen();
      const result = await call().catch((error) => (isRefusal(error) ? 'refused' : 'failed'));
      callers.push({ at, wasOpen, result, took: Date.now() - at });
    }
  });
  return { calls, events, callers };
}

test('a budget is not down while every other call succeeds', async () => {
  let calls = 0;
  const { events, callers } = await runScenario(createBudgetBreaker, () =>
    ++calls % 2 ? Promise.reject(withStatus(503)) : 'ok',
  );
  equal(events.includes('open'), false);
  equal(callers.filter(({ result }) => result === 'failed').length, 150);
});

test('a budget counts a 503 whatever retryIf says', async () => {
  const createBreakerWithFilter = (settings) => createBudgetBreaker({ ...settings, isFailure: () => false });
  const { events } = await runScenario(createBreakerWithFilter, () => Promise.reject(withStatus(503)));
  equal(events[0], 'open');
});

/** Runs the same assertions on a peer library's circuit breaker and on a budget. */
export function compareBreaker(peer) {
  for (const [name, createBreaker] of Object.entries({ peer, createBudgetBreaker })) {
    describe(name, () => {
      for (const [outage, simulateFailure] of Object.entries({
        '503s': () => Promise.reject(withStatus(503)),
        hangs: never,
      })) {
        test(`on ${outage} it opens, rejects at once, probes every 10 s, and closes`, async () => {
          const { calls, events, callers } = await runScenario(createBreaker, simulateFailure);
          const isLate = (at) => at >= OUTAGE.to - 30_000 && at < OUTAGE.to;
          const late = callers.filter(({ at }) => isLate(at));
          const refused = late.filter(({ result }) => result === 'refused');
          equal(calls.filter(isLate).length, 3);
          equal(refused.length, late.length - 3);
          ok(refused.every(({ wasOpen, took }) => wasOpen && took === 0));
          equal(events[0], 'open');
          equal(events.at(-1), 'close');
          equal(callers.at(-1).result, 'ok');
        });
      }

      test('on 404s it stays closed', async () => {
        const { calls, events } = await runScenario(createBreaker, () => Promise.reject(withStatus(404)));
        equal(calls.length, LENGTH / INTERVAL);
        deepEqual(events, []);
      });
    });
  }
}
