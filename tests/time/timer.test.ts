import { Timer } from '../../src/time/timer.js';
import { clock, time, useFakeClock } from '../support/clock.js';

useFakeClock();

test.each([
  [0.2, 1],
  [-5, 0],
])('a delay of %d fires at %d, and never passes setTimeout a value that it warns of', (delay, expected) => {
  const spy = jest.spyOn(globalThis, 'setTimeout');
  const fired: number[] = [];
  new Timer(delay, () => fired.push(time()));
  clock.runAll();
  expect(fired).toEqual([expected]);
  expect(spy).toHaveBeenCalledWith(expect.any(Function), expected);
  spy.mockRestore();
});

test('unref does no harm where handles are numbers, as in browsers', () => {
  const spy = jest.spyOn(globalThis, 'setTimeout').mockReturnValue(1 as never);
  expect(() => new Timer(1, () => {}, true)).not.toThrow();
  spy.mockRestore();
});
