import { node } from '../support/subprocess.js';

const SCRIPT = `
  const fc = require('fast-check');
  const { parseRetryAfter } = require('backoff-runner/http');
  const now = Date.UTC(2027, 0, 1);
  fc.assert(fc.property(fc.nat(20 * 365 * 86_400), (seconds) => {
    const date = new Date(now + seconds * 1000);
    const [weekday, day, month, year, time] = date.toUTCString().split(/,? /);
    const longWeekday = date.toLocaleDateString('en-US', { weekday: 'long', timeZone: 'UTC' });
    return [
      date.toUTCString(),
      [longWeekday + ',', [day, month, year.slice(2)].join('-'), time, 'GMT'].join(' '),
      [weekday, month, day.replace(/^0/, ' '), time, year].join(' '),
    ].every((text) => parseRetryAfter(text, now) === seconds * 1000);
  }), { seed: 5, numRuns: 500 });
  console.log(new Date(now).getTimezoneOffset());`;

test.each([
  ['Pacific/Kiritimati', -840],
  ['America/St_Johns', 210],
])('each date format is read as UTC in %s', async (TZ, offset) => {
  expect(Number((await node(['-e', SCRIPT], { env: { TZ } })).stdout)).toBe(offset);
});
