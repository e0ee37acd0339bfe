import { describe as show } from '../../src/validation/check.js';

const hundred = 'x'.repeat(100);

test('text of up to 100 characters is shown whole', () => {
  expect(show(hundred)).toBe(`"${hundred}"`);
});

test('longer text is truncated, and its length is given', () => {
  expect(show(`${hundred}y`)).toBe(`"${hundred}"… (101 characters)`);
});
