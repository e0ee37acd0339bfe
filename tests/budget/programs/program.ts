import type { RetryBudgetOptions } from '../../../src/index.js';
import { seeded } from '../../support/random.cjs';

/** What a user might write, as plain data. It stays valid with any list item or optional field taken out. */
export interface Program {
  limits?: Pick<RetryBudgetOptions, 'maxConcurrent' | 'maxRate' | 'maxWeight' | 'maxWait' | 'maxWaiting'>;
  /** The calls that are inside no attempt. They all begin at once, each after its `delay`. */
  calls?: Call[];
  events?: Event[];
}

export interface Event {
  at?: number;
  /** `abort` is for the shared signal, and `reset` with no key for all keys. */
  action?: 'abort' | 'close' | 'reset';
  key?: string;
}

export interface Call {
  delay?: number;
  /** By default, `run`. The two hedges are a `Hedge` around a run, and one inside it. */
  via?: 'wrap' | 'iterate' | 'iterate and leave' | 'hedged run' | 'run of hedge';
  key?: string;
  /** A number is a deadline. `outer` passes on the signal of the attempt around the call. `cancel-only` is never aborted. */
  signal?: number | 'shared' | 'outer' | 'cancel-only';
  /** Options that go to the runner as they are. */
  options?: { attemptTimeout?: number; totalTimeout?: number; allowOverlap?: boolean; weight?: number };
  /** The task stops work when its signal is aborted. */
  observesSignal?: boolean;
  /** What each attempt does. */
  steps?: Step[];
  /** What the first attempts throw after their steps. */
  failures?: Failure[];
}

export interface Step {
  /** The milliseconds at the service. */
  work?: number;
  /** Then these calls, under `Promise.all`. */
  calls?: Call[];
  /** `caught` goes on after the first failure, while the other calls may still be running. */
  awaiting?: 'caught' | 'not awaited';
}

export interface Failure {
  status?: number;
  /** In seconds. */
  retryAfter?: number;
}

const MAX_CALL_COUNT = 40;

export function generateNestedProgram(seed: number): Program {
  const random: () => number = seeded(seed);
  const pick = <const T extends readonly unknown[]>(...choices: T) =>
    choices[Math.floor(random() * choices.length)] as T[number];
  const generateList = <T>(count: number, generate: () => T) => Array.from({ length: count }, generate);

  /** Most programs lack any one feature. If all had timeouts, say, those would end every deadlock. */
  function createFeature(probability: number) {
    const chance = random() < probability ? pick(0.15, 0.4, 0.9) : 0;
    return <const T>(generate: () => T) => (random() < chance ? generate() : undefined);
  }
  const [delays, forms, signals, observing] = [
    createFeature(0.7),
    createFeature(0.5),
    createFeature(0.3),
    createFeature(0.6),
  ];
  const [attemptTimeouts, totalTimeouts, failures] = [
    createFeature(0.25),
    createFeature(0.2),
    createFeature(0.45),
  ];
  const [retryAfters, catching, detaching] = [createFeature(0.4), createFeature(0.5), createFeature(0.3)];
  const weights = createFeature(0.6);
  const generateWithProbability = <T>(probability: number, generate: () => T) =>
    random() < probability ? generate() : undefined;

  const keys = ['a', 'b', 'c'].slice(0, pick(1, 1, 2, 2, 3));
  const keysNestOneWay = random() < 0.3;
  const levels = pick(1, 2, 2, 3, 3, 4, 5);
  // Few values, so that things often happen at the same instant.
  const pickDuration = () => pick(0, 1, 5, 10, 10, 20, 50, 100, 100, 1_000);
  const pickTimeout = () => pick(5, 10, 20, 50, 100, 300, 2_000);
  const generateOneOrMore = <T>(generate: () => T) =>
    random() < 0.5 ? generate() : generateList(pick(1, 2, 2, 3), generate);
  const pickPeriod = () => pick(10, 100, 1_000);
  let remainingCallCount = 0;

  function generateCall(level: number, allowedKeys: string[]): Call {
    remainingCallCount--;
    const key = pick(...allowedKeys);
    const innerKeys = keysNestOneWay ? keys.slice(keys.indexOf(key)) : keys;
    return {
      delay: delays(pickDuration),
      via: forms(() => pick('wrap', 'wrap', 'iterate', 'iterate and leave', 'hedged run', 'run of hedge')),
      key,
      signal: signals(() => pick(pickTimeout(), pickTimeout(), 'shared', 'outer')),
      options: {
        attemptTimeout: attemptTimeouts(pickTimeout),
        totalTimeout: totalTimeouts(pickTimeout),
        allowOverlap: attemptTimeouts(() => true),
        weight: weights(() => pick(1, 2, 2, 3, 3, 5, 5, 8)),
      },
      observesSignal: observing(() => true),
      steps: generateList(pick(1, 2, 2, 3), () => generateStep(level, innerKeys)),
      failures: failures(() => generateList(pick(1, 1, 2, 3), generateFailure)),
    };
  }

  function generateStep(level: number, innerKeys: string[]): Step {
    const work = generateWithProbability(0.7, pickDuration);
    const count = level < levels ? Math.min(remainingCallCount, pick(0, 1, 1, 2, 3)) : 0;
    if (count <= 0) return { work };
    const calls = generateList(count, () => generateCall(level + 1, innerKeys));
    return { work, calls, awaiting: detaching(() => 'not awaited') ?? catching(() => 'caught') };
  }

  function generateFailure(): Failure {
    return { status: pick(404, 429, 429, 500, 503, 503), retryAfter: retryAfters(() => pick(1, 2, 45, 90)) };
  }

  function generateEvent(): Event {
    const action = pick('abort', 'close', 'reset');
    return {
      at: pickDuration() + pickDuration(),
      action,
      key: action === 'reset' ? pick(undefined, ...keys) : undefined,
    };
  }

  const limits = {
    maxConcurrent: generateWithProbability(0.9, () => pick(1, 1, 2, 2, 3, 5)),
    maxRate: generateWithProbability(0.3, () =>
      generateOneOrMore(() => ({ calls: pick(1, 2, 5), per: pickPeriod() })),
    ),
    maxWeight: generateWithProbability(0.3, () =>
      generateOneOrMore(() => ({ weight: pick(5, 8, 10, 20), per: pickPeriod() })),
    ),
    maxWait: generateWithProbability(0.15, () => pick(0, 10, 100, 5_000)),
    maxWaiting: generateWithProbability(0.15, () => pick(1, 2, 5)),
  };
  const count = pick(1, 2, 3, 4, 6, 12);
  const calls = generateList(count, () => {
    remainingCallCount = Math.floor(MAX_CALL_COUNT / count);
    return generateCall(1, keys);
  });
  const events = generateWithProbability(0.35, () => generateList(pick(1, 2, 3), generateEvent));
  // Drops the fields that are undefined.
  return JSON.parse(JSON.stringify({ limits, calls, events }));
}
