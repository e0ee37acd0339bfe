import { memoize } from '../../src/util/memoize.js';

test('computes each result once, even if it is undefined', () => {
  const compute = jest.fn((text: string) => text.at(0));
  expect(['ab', '', 'ab', ''].map(memoize(compute))).toEqual(['a', undefined, 'a', undefined]);
  expect(compute.mock.calls).toEqual([['ab'], ['']]);
});

test('holds 1,000 entries, and is cleared by the next', () => {
  let callCount = 0;
  const getCallNumber = memoize(() => ++callCount);
  for (let index = 0; index < 1_000; index++) getCallNumber(String(index));
  expect(['0', 'new', '0', 'new'].map(getCallNumber)).toEqual([1, 1_001, 1_002, 1_001]);
});
