import fc from 'fast-check';
import * as lib from '../../src/index.js';
import { seeded } from '../support/random.cjs';
import { exact } from '../support/tasks.js';

const {
  ConstantBackoffStrategy: Constant,
  ExponentialBackoffStrategy: Exponential,
  FibonacciBackoffStrategy: Fibonacci,
  LinearBackoffStrategy: Linear,
} = lib;
const CURVES = [Exponential, Linear, Fibonacci, Constant];

const listDelays = (strategy: lib.AbstractBackoffStrategy, count: number) =>
  Array.from({ length: count }, (_, index) => strategy.delayFor(index + 1));

class Custom extends lib.AbstractBackoffStrategy {
  curve = (attempt: number) => this.initialDelay * attempt ** 2;
  protected baseDelay(attempt: number) {
    return this.curve(attempt);
  }
}

test.each([
  ['exponential doubles', new Exponential(100, 5, exact), [100, 200, 400, 800, undefined, undefined]],
  [
    'exponential follows its factor, rounded',
    new Exponential(10, 5, { ...exact, factor: 1.5 }),
    [10, 15, 23, 34],
  ],
  ['a factor of 1 is constant', new Exponential(10, 5, { ...exact, factor: 1 }), [10, 10, 10]],
  ['linear adds', new Linear(100, 4, exact), [100, 200, 300, undefined]],
  ['fibonacci sums', new Fibonacci(100, 8, exact), [100, 100, 200, 300, 500, 800, 1300, undefined]],
  ['constant stays', new Constant(70, 3, exact), [70, 70, undefined]],
  ['no-waiting waits 0', new lib.NoWaitingBackoffStrategy(3), [0, 0, undefined]],
  ['immediately-failing gives up', new lib.ImmediatelyFailingBackoffStrategy(), [undefined]],
  [
    'a new curve needs only baseDelay',
    new Custom(10, 5, { ...exact, maxDelay: 100 }),
    [10, 40, 90, 100, undefined],
  ],
  ['maxDelay caps', new Exponential(100, 9, { ...exact, maxDelay: 250 }), [100, 200, 250, 250]],
  ['maxDelay may equal the first delay', new Linear(100, 9, { ...exact, maxDelay: 100 }), [100, 100]],
  ['rounding never crosses maxDelay', new Linear(100, 9, { ...exact, maxDelay: 150.9 }), [100, 150]],
])('%s', (_name, strategy, expected) => {
  expect(listDelays(strategy, expected.length)).toEqual(expected);
});

test('fibonacci is exact for as long as a delay can matter', () => {
  const expected = [1, 1];
  while (expected.length < 70) expected.push(expected.at(-1)! + expected.at(-2)!);
  expect(listDelays(new Fibonacci(1, Infinity, { ...exact, maxDelay: Infinity }), 70)).toEqual(expected);
});

test('the cap defaults to 30 s, or to 30 first delays where that is more', () => {
  expect(new Exponential(100, 99, exact).delayFor(50)).toBe(30_000);
  expect(new Exponential(5_000, 99, exact).delayFor(50)).toBe(150_000);
});

test('jitter defaults to a quarter either way', () => {
  jest.spyOn(Math, 'random').mockReturnValueOnce(0).mockReturnValueOnce(0.999999);
  expect(listDelays(new Constant(100, 3), 2)).toEqual([75, 125]);
});

test('a jitter gets the capped delay and the context', () => {
  const jitter = jest.fn(() => 5);
  expect(new Linear(100, 9, { maxDelay: 250, jitter: { jitter } }).delayFor(3, 42)).toBe(5);
  expect(jitter).toHaveBeenCalledWith(250, { initialDelay: 100, maxDelay: 250, previousDelay: 42 });
});

test.each([
  [-5, 0],
  [Infinity, 250],
])('a custom jitter that returns %d is clamped to %d', (result, expected) => {
  expect(new Linear(100, 9, { maxDelay: 250, jitter: { jitter: () => result } }).delayFor(1)).toBe(expected);
});

test('a curve or a jitter that returns no number is named', () => {
  expect(() => new Linear(1, 9, { jitter: { jitter: () => NaN } }).delayFor(1)).toThrow(
    'jitter() must be a number; received NaN',
  );
  expect(() => Object.assign(new Custom(1, 9), { curve: () => {} }).delayFor(1)).toThrow(
    'baseDelay() must be a number; received undefined',
  );
});

test.each(CURVES)('%p stays at 0 from a first delay of 0', (Curve) => {
  expect(new Curve(0, Infinity, { maxDelay: Infinity }).delayFor(2_000)).toBe(0);
});

test('decorrelated jitter stays within the cap through 1,100 failures', () => {
  const strategy = new Exponential(100, Infinity, { jitter: new lib.DecorrelatedJitter(seeded(1)) });
  let delay: number | undefined;
  for (let attempt = 1; attempt <= 1_100; attempt++) {
    delay = strategy.delayFor(attempt, delay);
    expect(delay).toBeGreaterThanOrEqual(100);
    expect(delay).toBeLessThanOrEqual(30_000);
  }
});

const RANDOM_JITTERS: Record<string, (random: () => number) => lib.Jitter> = {
  full: (random) => new lib.FullJitter(random),
  equal: (random) => new lib.EqualJitter(random),
  scattered: (random) => new lib.ScatteredJitter(0.25, random),
  decorrelated: (random) => new lib.DecorrelatedJitter(random),
  'full after a threshold': (random) => new lib.JitterAfterThreshold(500, new lib.FullJitter(random)),
  'scattered after a threshold': (random) =>
    new lib.JitterAfterThreshold(500, new lib.ScatteredJitter(1, random)),
};

test.each(Object.entries(RANDOM_JITTERS))('%s jitter keeps its spread under the cap', (_name, create) => {
  const strategy = new Exponential(100, Infinity, { jitter: create(seeded(2)) });
  const draws = Array.from({ length: 10_000 }, () => strategy.delayFor(30, 30_000)!);
  expect(Math.max(...draws)).toBeLessThanOrEqual(30_000);
  expect(draws.filter((draw) => draw === 30_000).length).toBeLessThan(10);
});

test('every curve with every jitter gives a whole delay within its bounds, at any attempt', () => {
  const duration = fc.oneof(fc.nat(100_000), fc.double({ min: 0, noNaN: true, noDefaultInfinity: true }));
  const scenario = fc.record({
    Curve: fc.constantFrom(...CURVES),
    createJitter: fc.constantFrom(() => new lib.NoJitter(), ...Object.values(RANDOM_JITTERS)),
    draw: fc.double({ min: 0, max: 1, maxExcluded: true, noNaN: true }),
    initialDelay: duration,
    headroom: fc.oneof(duration, fc.constant(Infinity)),
    attempt: fc.oneof(
      fc.integer({ min: 1, max: 60 }),
      fc.maxSafeNat().map((n) => n || 1),
    ),
    previous: fc.option(duration, { nil: undefined }),
  });
  fc.assert(
    fc.property(scenario, ({ Curve, createJitter, draw, initialDelay, headroom, attempt, previous }) => {
      const maxDelay = initialDelay + headroom;
      const strategy = new Curve(initialDelay, Infinity, { maxDelay, jitter: createJitter(() => draw) });
      const delay = strategy.delayFor(attempt, previous)!;
      return Number.isSafeInteger(delay) && delay >= 0 && delay <= maxDelay;
    }),
    { seed: 1, numRuns: 10_000 },
  );
});
