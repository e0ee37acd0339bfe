import {
  DecorrelatedJitter,
  EqualJitter,
  FullJitter,
  type Jitter,
  JitterAfterThreshold,
  type JitterContext,
  NoJitter,
  ScatteredJitter,
} from '../../src/index.js';

type Random = () => number;
const context = { initialDelay: 100, maxDelay: 10_000 };
const decorrelated = (random: Random) => new DecorrelatedJitter(random);
const createAboveThreshold = (inner: (random: Random) => Jitter) => (random: Random) =>
  new JitterAfterThreshold(400, inner(random));
const full = (random: Random) => new FullJitter(random);

test.each<[string, (random: Random) => Jitter, JitterContext | undefined, number, number]>([
  ['none', () => new NoJitter(), context, 1000, 1000],
  ['full', full, context, 0, 1000],
  ['equal', (random) => new EqualJitter(random), context, 500, 1000],
  ['scattered', (random) => new ScatteredJitter(undefined, random), undefined, 750, 1250],
  ['scattered by 0', (random) => new ScatteredJitter(0, random), context, 1000, 1000],
  ['scattered by 1', (random) => new ScatteredJitter(1, random), context, 0, 2000],
  [
    'scattered near the cap',
    (random) => new ScatteredJitter(0.5, random),
    { ...context, maxDelay: 1100 },
    500,
    1100,
  ],
  ['decorrelated', decorrelated, { ...context, previousDelay: 200 }, 100, 600],
  ['decorrelated near the cap', decorrelated, { ...context, previousDelay: 9000 }, 100, 10_000],
  ['decorrelated with no previous delay', decorrelated, context, 100, 3000],
  ['decorrelated after a tiny delay', decorrelated, { ...context, previousDelay: 1 }, 100, 100],
  ['decorrelated with no context', decorrelated, undefined, 1000, 3000],
  ['full above a threshold', createAboveThreshold(full), undefined, 400, 1000],
  [
    'decorrelated after a delay at the threshold',
    createAboveThreshold(decorrelated),
    { ...context, previousDelay: 400 },
    400,
    2200,
  ],
])('%s jitter of 1000 ms', (_name, create, given, low, high) => {
  const draws = [0, 0.25, 1].map((draw) => create(() => draw).jitter(1000, given));
  expect(draws).toEqual([low, low + (high - low) / 4, high]);
});

test('Math.random is looked up at each call', () => {
  const jitter = new FullJitter();
  jest.spyOn(Math, 'random').mockReturnValue(0.3);
  expect(jitter.jitter(1000)).toBe(300);
});

describe('after a threshold', () => {
  test('delays up to it are exact', () => {
    const jitter = new JitterAfterThreshold(400, { jitter: () => 999 });
    expect([100, 400].map((delay) => jitter.jitter(delay))).toEqual([100, 400]);
  });

  test('the inner jitter defaults to full', () => {
    jest.spyOn(Math, 'random').mockReturnValue(0.5);
    expect(new JitterAfterThreshold(400).jitter(1000)).toBe(700);
  });

  test.each([
    [900, 500],
    [undefined, undefined],
  ])('the inner context is expected: a previous delay of %s becomes %s', (previousDelay, expected) => {
    const jitter = jest.fn(() => 0);
    new JitterAfterThreshold(400, { jitter }).jitter(1000, { ...context, previousDelay });
    expect(jitter).toHaveBeenCalledWith(600, { initialDelay: 0, maxDelay: 9600, previousDelay: expected });
  });
});
