import { reply } from '../support/http-server.cjs';
import { FINAL, json, nowhere, RETRIED, TRANSIENT, useClients, waiting } from './real/driver.js';

const { call, meet } = useClients('rpc-clients.mjs');

describe.each(['trpc', 'trpc batch'])('%s', (client) => {
  test.each([
    ['UNPROCESSABLE_CONTENT', FINAL],
    ['BAD_REQUEST', FINAL],
    ['UNAUTHORIZED', FINAL],
    ['PAYLOAD_TOO_LARGE', FINAL],
    ['NOT_FOUND', RETRIED],
    ['CONFLICT', RETRIED],
    ['TOO_MANY_REQUESTS', TRANSIENT],
    ['BAD_GATEWAY', TRANSIENT],
  ])('%s', async (code, expected) => {
    expect(await call(client, await nowhere(), { code })).toMatchObject(expected);
  });
});

test.each([
  ['a reset', reply.reset, TRANSIENT],
  ["a gateway's page, whose status it drops", reply.status(502, {}, '<h1>Bad Gateway'), RETRIED],
  ["a gateway's Retry-After", json(429, {}, { 'retry-after': '30' }), waiting(30_000)],
])('trpc: %s', async (_failure, answer, expected) => {
  expect(await meet('trpc client', answer)).toMatchObject(expected);
});

test.each([
  [{ statusCode: 400, message: 'Failed' }, FINAL],
  [{ status: 403, message: 'Failed' }, FINAL],
  [{ statusCode: 503, message: 'Failed' }, TRANSIENT],
  ['Failed', RETRIED],
])("a Nest microservice's RpcException with %j", async (payload, expected) => {
  expect(await call('nest', await nowhere(), { payload })).toMatchObject(expected);
});
