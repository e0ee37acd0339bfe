import {
  bullmqBackoff,
  bullmqJobOptions,
  ioredisRetryStrategy,
  redisReconnectStrategy,
} from '../../src/adapters/index.js';
import * as lib from '../../src/index.js';
import { settle, useFakeClock } from '../support/clock.js';
import { boom, exact, failing } from '../support/tasks.js';

useFakeClock();

const { SequenceBackoffStrategy: Sequence } = lib;
const SCHEDULE = [5_000, 300_000, 7_200_000];

/** Passes each delay on as the next `previousDelay`, as the runner does. */
function listDelays(strategy: lib.AbstractBackoffStrategy, count: number) {
  let delay: number | undefined;
  return Array.from({ length: count }, (_, index) => (delay = strategy.delayFor(index + 1, delay)));
}

test.each([
  ['uses each delay once by default', new Sequence(SCHEDULE, undefined, exact), [...SCHEDULE, undefined]],
  ['repeats the last delay', new Sequence([10, 20], 5, exact), [10, 20, 20, 20, undefined]],
  ['stops at a lower maxAttempts', new Sequence(SCHEDULE, 2, exact), [5_000, undefined]],
  ['keeps any order', new Sequence([0, 7_200_000, 90, 100], Infinity, exact), [0, 7_200_000, 90, 100, 100]],
  ['caps each delay at maxDelay', new Sequence([100, 9, 70], 4, { ...exact, maxDelay: 50 }), [50, 9, 50]],
  ['allows a maxDelay of the shortest delay', new Sequence([20, 9], 3, { ...exact, maxDelay: 9 }), [9, 9]],
])('a sequence %s', (_name, strategy, expected) => {
  expect(listDelays(strategy, expected.length)).toEqual(expected);
});

test('the array is copied, and not modified', () => {
  const delays = [30, 10, 20];
  const strategy = new Sequence(delays, undefined, exact);
  expect(delays.splice(0)).toEqual([30, 10, 20]);
  expect(listDelays(strategy, 4)).toEqual([30, 10, 20, undefined]);
});

test.each<[string, () => lib.Jitter | undefined, number, number]>([
  ['the default', () => undefined, 0.75, 1.25],
  ['full', () => new lib.FullJitter(), 0, 1],
  ['equal', () => new lib.EqualJitter(), 0.5, 1],
  ['decorrelated', () => new lib.DecorrelatedJitter(), 1, 3],
  [
    'decorrelated after a threshold',
    () => new lib.JitterAfterThreshold(0, new lib.DecorrelatedJitter()),
    1,
    3,
  ],
])(
  '%s jitter spreads every listed delay, the longest and its repeats included',
  (_name, createJitter, min, max) => {
    const strategy = new Sequence(SCHEDULE, Infinity, { jitter: createJitter() });
    const scaleDelays = (ratio: number) => [...SCHEDULE, 7_200_000].map((delay) => delay * ratio);
    const random = jest.spyOn(Math, 'random').mockReturnValue(0);
    expect(listDelays(strategy, 4)).toEqual(scaleDelays(min));
    random.mockReturnValue(1 - Number.EPSILON);
    expect(listDelays(strategy, 4)).toEqual(scaleDelays(max));
  },
);

test('a jitter gets each capped delay as a first delay, and the cap', () => {
  const jitter = jest.fn(() => 5);
  new Sequence([10, 400], 3, { maxDelay: 250, jitter: { jitter } }).delayFor(2, 42);
  new Sequence([10, 2_000, 20], 3, { jitter: { jitter } }).delayFor(1);
  expect(jitter.mock.calls).toEqual([
    [250, { initialDelay: 250, maxDelay: 250 }],
    [10, { initialDelay: 10, maxDelay: 60_000 }],
  ]);
});

test('a runner waits the whole schedule', async () => {
  const runner = new lib.BackOffRunner(new Sequence(SCHEDULE, undefined, exact));
  expect(await settle(runner.run(failing()))).toEqual({ error: boom, at: 7_505_000 });
});

test('the adapters follow the schedule', () => {
  const strategy = new Sequence(SCHEDULE, undefined, exact);
  const attempts = [1, 2, 3, 4];
  expect(bullmqJobOptions(strategy).attempts).toBe(4);
  expect(attempts.map((attempt) => bullmqBackoff(strategy)(attempt, 'custom', boom))).toEqual([
    ...SCHEDULE,
    -1,
  ]);
  expect(attempts.map((attempt) => ioredisRetryStrategy(strategy)(attempt))).toEqual([...SCHEDULE, null]);
  expect(attempts.map((attempt) => redisReconnectStrategy(strategy)(attempt - 1))).toEqual([
    ...SCHEDULE,
    false,
  ]);
});

test.each<[unknown[], ErrorConstructor, string]>([
  [[], TypeError, 'delays must be an array of one or more delays; received undefined'],
  [[[]], TypeError, 'delays must be an array of one or more delays; received an empty array'],
  [['5s'], TypeError, 'delays must be an array of one or more delays; received "5s"'],
  [[[1, -1]], RangeError, 'delays[1] must be a finite number of milliseconds from 0; received -1'],
  [[[Infinity]], RangeError, 'delays[0] must be'],
  [[[1, 2, '5s']], TypeError, 'delays[2] must be'],
  [[Array(2)], TypeError, 'delays[0] must be'],
  [[[1], 0], RangeError, 'maxAttempts must be'],
  [[[1], null], TypeError, 'maxAttempts must be'],
  [[[1], 2, { factor: 2 }], TypeError, 'Unknown option "factor"'],
  [[[1], 2, { jitter: 0.5 }], TypeError, 'jitter must be an object with a jitter method'],
  [
    [[100, 20], 3, { maxDelay: 19 }],
    RangeError,
    'maxDelay must be at least the shortest delay (20); received 19',
  ],
])('the arguments %j are rejected', (args, ErrorClass, message) => {
  const construct = () => Reflect.construct(Sequence, args);
  expect(construct).toThrow(ErrorClass);
  expect(construct).toThrow(message);
});
