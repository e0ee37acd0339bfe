// The benchmark's mixed batch: the openai client on loopback, against sliding windows of calls and of tokens.
import { node } from '../support/subprocess.js';

// The server counts arrivals. With few calls in flight, each arrives within the transit time that the budget allows for.
const IN_FLIGHT = { maxConcurrent: 2 };

test('with each limit stated exactly, and few calls in flight, a mixed batch meets no 429', async () => {
  const { stdout } = await node([
    'tests/bench/speed/limit-figure.mjs',
    '1,000 openai calls, by tokens',
    'the budget',
    JSON.stringify(IN_FLIGHT),
  ]);
  expect(JSON.parse(stdout)).toMatchObject({ throttled: 0, lost: 0 });
});
