// Node's fetch negotiates HTTP/2 by default. It has a process of its own, which trusts the server's certificate.
import { TRANSIENT, useClients } from './real/driver.js';
import { HTTP2_FAILURES, type Http2Answer, withHttp2 } from './real/tls.js';

const { call } = useClients('own-fetch.mjs');

test.each<[string, Http2Answer]>([
  ...HTTP2_FAILURES,
  ['a session that closes', (_stream, socket) => socket.destroy()],
])("Node's fetch: %s is transient", async (_failure, answer) => {
  const counted = jest.fn(answer);
  expect(await withHttp2(counted, (url, ca) => call('fetch', url, { ca }))).toMatchObject(TRANSIENT);
  expect(counted.mock.calls.length).toBeGreaterThanOrEqual(2);
});
