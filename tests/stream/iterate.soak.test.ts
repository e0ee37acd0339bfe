import { expectFlat, SOAK_TIME } from '../support/expect-flat.js';

test(
  '100,000 streams with failures, timeouts and aborts leave sockets, listeners and heap flat',
  () =>
    expectFlat('tests/stream/mixed-streams.mjs', ['success', 'Error', 'AttemptTimeoutError', 'TimeoutError']),
  SOAK_TIME,
);
