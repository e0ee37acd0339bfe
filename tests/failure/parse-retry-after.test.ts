import fc from 'fast-check';
import { parseRetryAfter } from '../../src/http/index.js';

const NOW = Date.UTC(2027, 0, 1);

test('a bad `now` is named', () => {
  expect(() => parseRetryAfter('1', NaN)).toThrow(/^now /);
});

test.each([
  ['0', 0],
  [' 120 ', 120_000],
  ['1.1', 1_100],
  ['9'.repeat(400), Number.MAX_SAFE_INTEGER],
  ['Fri, 01 Jan 2027 00:00:30 GMT', 30_000],
  ['Friday, 01-Jan-27 00:00:30 GMT', 30_000],
  ['Fri Jan  1 00:00:30 2027', 30_000],
  ['fri, 1 jan 2027 00:00:30 utc', 30_000],
  ['Fri, 01 Jan 2027 01:00:30 +0100', 30_000],
  ['2027-01-01T00:00:30.5Z', 30_500],
  ['2026-12-31T19:00:30-05:00', 30_000],
  ['5, 5', 5_000],
  ['7,30, 5', 30_000],
  ['soon, 5', 5_000],
  ['Fri, 01 Jan 2027 00:00:30 GMT, 10', 30_000],
  ['Fri, 01 Jan 2027 00:00:30 GMT, Fri, 01 Jan 2027 00:00:40 GMT', 40_000],
  ['20ms', 20],
  ['17.5s', 17_500],
  ['6m0s', 360_000],
  ['12h34m56s', 45_296_000],
  ['1000000000', 1e12],
  ['1000000001', 0],
  ['1798761630', 30_000],
  ['1798761630.25', 30_250],
  ['1000000000000', 1e15 - NOW],
  ['1798761630000', 30_000],
  ['Sun, 06 Nov 1994 08:49:37 GMT', 0],
  ['Sunday, 01-Jan-78 00:00:00 GMT', 0],
])('%j has a retry-after of %d ms', (value, expected) => {
  expect(parseRetryAfter(value, NOW)).toBe(expected);
});

test.each([
  ...[
    null,
    undefined,
    '',
    '-5',
    '-1',
    '+5',
    'soon',
    '1e3',
    '0x10',
    'Infinity',
    '5x',
    'x5s',
    '5sx',
    '1.2.3s',
    '2027-01-02',
  ],
  ...['Fri, 01 Jan 2027 00:00:30 CET'],
])('%j has no retry-after', (value) => {
  expect(parseRetryAfter(value, NOW)).toBeUndefined();
});

test('a date is measured from the present by default', () => {
  jest.spyOn(Date, 'now').mockReturnValue(NOW);
  expect(parseRetryAfter('Fri, 01 Jan 2027 00:00:30 GMT')).toBe(30_000);
});

test('a value that is no string has no retry-after', () => {
  expect(parseRetryAfter(5 as never)).toBeUndefined();
});

test('any string gives undefined or a finite number from 0', () => {
  const nearMiss = fc
    .tuple(
      fc.date({ noInvalidDate: true, min: new Date(0), max: new Date(4e12) }),
      fc.nat(29),
      fc.string({ maxLength: 2 }),
    )
    .map(
      ([date, index, noise]) =>
        date.toUTCString().slice(0, index) + noise + date.toUTCString().slice(index + 1),
    );
  // A pattern that backtracked would never get through these.
  const long = fc.constantFrom('1', ' ', '1.', 'Fri, ').map((piece) => `${piece.repeat(200_000)}x`);
  const anything = fc.oneof(
    { arbitrary: fc.oneof(fc.string({ unit: 'binary' }), fc.double().map(String), nearMiss), weight: 200 },
    long,
  );
  fc.assert(
    fc.property(anything, (text) => {
      const delay = parseRetryAfter(text, NOW);
      return delay === undefined || (Number.isFinite(delay) && delay >= 0);
    }),
    { seed: 4, numRuns: 5_000 },
  );
});
