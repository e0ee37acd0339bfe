import { retryAfterOf } from '../../src/http/index.js';
import { RejectedResultError } from '../../src/index.js';
import { createHttpError, failure, grpc, wrapped } from './shapes.js';

const NOW = Date.UTC(2027, 0, 1);
const SERVER_CLOCK = { date: 'Fri, 01 Jan 2027 00:02:00 GMT' };

beforeEach(() => {
  jest.spyOn(Date, 'now').mockReturnValue(NOW);
});

const headers = { 'Retry-After': '30' };

const createExhaustedLimit = (name: string, limit: string, reset: string) => ({
  [`x-ratelimit-limit-${name}`]: limit,
  [`x-ratelimit-remaining-${name}`]: '0',
  [`x-ratelimit-reset-${name}`]: reset,
});

test.each([
  ['axios, ky, got and Octokit', failure({ response: { headers } })],
  ['openai and Stripe', failure({ headers })],
  ['the AI SDK', failure({ responseHeaders: headers })],
  ['AWS', failure({ $response: { headers } })],
  ['gRPC', grpc(14, { 'grpc-retry-pushback-ms': '30000' })],
  ['a cause', wrapped(failure({ headers }))],
  ['a response', new Response(null, { status: 202, headers })],
  ['a rejected result', new RejectedResultError({ status: 429, headers })],
])('the headers of %s are read', (_client, error) => {
  expect(retryAfterOf(error)).toBe(30_000);
});

test.each([
  [{ 'retry-after-ms': '1500.4', 'retry-after': '2' }, 1_500],
  [{ 'retry-after-ms': '0', 'retry-after': '2' }, 2_000],
  [{ 'retry-after': '0' }, 0],
  [{ 'Retry-After': '0', 'X-RateLimit-Remaining': '0', 'X-RateLimit-Reset': '2' }, 2_000],
  [{ 'Retry-After-short': '10', 'X-RateLimit-Remaining-long': '5', 'X-RateLimit-Reset-long': '60' }, 10_000],
  [{ 'retry-after-millis': '10' }, undefined],
  [{ RateLimit: 'default;a=0;w=30' }, 30_000],
  [{ RateLimit: 'upload;a=0;w=30', 'RateLimit-Policy': 'upload;q=9;qu="content-bytes"' }, 30_000],
  [{ 'anthropic-ratelimit-unified-5h-reset': '1798761630' }, 30_000],
  [createExhaustedLimit('requests', '1', '1m0s'), 60_000],
  [{ 'x-ratelimit-reset-project-tokens': '3s' }, 3_000],
  [createExhaustedLimit('requests', '500', '1m0s'), 120],
  [createExhaustedLimit('requests', '10000', '24h0m0s'), 8_640],
  [{ ...createExhaustedLimit('requests', '10', '19s'), 'x-ratelimit-remaining-requests': '0.5' }, 1_000],
  [{ 'x-ratelimit-limit-requests': '500', 'x-ratelimit-reset-requests': '1m0s' }, 60_000],
  [createExhaustedLimit('requests', '-1', '1m0s'), 60_000],
  [createExhaustedLimit('requests', '500', '60'), 60_000],
  [createExhaustedLimit('tokens', '30000', '1m0s'), 60_000],
  [{ 'retry-after-ms': 'soon', 'retry-after': '2' }, 2_000],
  [{ 'retry-after-ms': '20, 30' }, 30],
  [{ 'x-ms-retry-after-ms': '20' }, 20],
  [{ 'x-amz-retry-after': '20' }, 20],
  [{ 'retry-after': 2 }, 2_000],
  [{ 'retry-after': ['2', '3'] }, 3_000],
  [{ 'retry-after': 'Fri, 01 Jan 2027 00:02:30 GMT', ...SERVER_CLOCK }, 30_000],
  [{ 'retry-after': 'Fri, 01 Jan 2027 00:02:30 GMT', date: '1' }, 150_000],
  [{ 'retry-after': '2', 'x-ratelimit-reset': '30' }, 2_000],
  [{}, undefined],

  [{ 'x-ratelimit-reset': '30' }, 30_000],
  [{ 'X-RateLimit-Remaining': '0', 'X-RateLimit-Reset': '1798761630' }, 30_000],
  [{ 'x-ratelimit-remaining': '0.0', 'x-ratelimit-reset': '1798761750', ...SERVER_CLOCK }, 30_000],
  [{ 'x-ratelimit-remaining': '1', 'x-ratelimit-reset': '30' }, undefined],
  [{ 'x-rate-limit-remaining': '0', 'x-rate-limit-reset': '1798761630000' }, 30_000],
  [{ 'ratelimit-remaining': '0', 'ratelimit-reset': '30' }, 30_000],
  [{ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset-after': '1.5' }, 1_500],
  [{ 'x-ratelimit-remaining': '3', 'x-ratelimit-reset-after': '1.5' }, undefined],
  [{ 'gw-ratelimit-reset': '1500' }, undefined],
  [{ 'x-ratelimit-reset-ms': '1500' }, undefined],
  [{ 'x-ratelimit-limit': '60', 'x-password-reset': '30' }, undefined],
  [{ 'x-ratelimit-reset-requests': '6m0s', 'x-ratelimit-reset-tokens': '1s' }, 360_000],
  [
    {
      'x-ratelimit-remaining-requests': '9',
      'x-ratelimit-reset-requests': '6m0s',
      'x-ratelimit-reset-tokens': '1s',
    },
    1_000,
  ],
  [
    {
      'anthropic-ratelimit-tokens-remaining': '0',
      'anthropic-ratelimit-tokens-reset': '2027-01-01T00:00:30Z',
    },
    30_000,
  ],

  [{ ratelimit: '"day";r=90;t=5000, "burst";t=30;r=0' }, 30_000],
  [{ ratelimit: '"burst";r=0;t=30,"day";r=90;t=5000' }, 30_000],
  [{ ratelimit: '"burst";r=0' }, undefined],
  [{ ratelimit: '"burst";r=0, "day";r=0;t=30' }, 30_000],
  [{ ratelimit: 'limit=100, remaining=0, reset=30' }, 30_000],
  [{ ratelimit: 'limit=100,remaining=0,reset=30' }, 30_000],
  [{ ratelimit: 'limit=100, remaining=10, reset=30' }, undefined],
])('a 429 with %j has a retry-after of %s ms', (fields, expected) => {
  expect(retryAfterOf(createHttpError(429, fields))).toBe(expected);
});

describe('the reset of a limit', () => {
  const spent = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '30' };

  test.each([
    ['a 403', createHttpError(403, spent)],
    ['a 403 with a Headers', createHttpError(403, new Headers(spent))],
    ["GraphQL's RATE_LIMITED", failure({ headers: spent, errors: [{ type: 'RATE_LIMITED' }] })],
  ])('counts for %s', (_failure, error) => {
    expect(retryAfterOf(error)).toBe(30_000);
  });

  test.each([
    ['a 503', createHttpError(503, spent)],
    ['a 404', createHttpError(404, spent)],
    ['a 403 that does not say what is left', createHttpError(403, { 'x-ratelimit-reset': '30' })],
  ])('does not count for %s', (_failure, error) => {
    expect(retryAfterOf(error)).toBeUndefined();
  });
});

const retryInfo = (retryDelay: unknown) => ({ error: { details: [{}, { retryDelay }] } });

test.each<[string, object, number | undefined]>([
  ["Google's RetryInfo", { data: retryInfo('34.5s') }, 34_500],
  ['the same as text', { body: JSON.stringify(retryInfo('34s')) }, 34_000],
  ['the same from gRPC', { statusDetails: [{ retryDelay: { seconds: '2', nanos: 5e8 } }] }, 2_500],
  ['whole seconds from gRPC', { statusDetails: [{ retryDelay: { seconds: 2 } }] }, 2_000],
  ["Slack's retryAfter", { code: 'slack_webapi_rate_limited_error', retryAfter: 30 }, 30_000],
  ["Discord's retryAfter", { timeToReset: 5, retryAfter: 30 }, 30],
  ['retryAfterMs', { retryAfterMs: 30 }, 30],
  ['retryAfterInMs', { retryAfterInMs: 30 }, 30],
  ['retryAfterSeconds', { retryAfterSeconds: 30 }, 30_000],
  ['a retryAfter with no known unit', { retryAfter: 30 }, undefined],
  ['a retryDelay with no unit', { retryDelay: '30' }, undefined],
  ['a header beside a field', { headers: { 'retry-after': '2' }, retryAfterMs: 30 }, 2_000],
  ["GitHub's secondary limit", { status: 403, data: { message: 'A secondary rate limit' } }, 60_000],
  ['the same words in a 400', { status: 400, message: 'A secondary rate limit' }, undefined],
])('the wait in %s', (_field, fields, expected) => {
  expect(retryAfterOf(failure(fields))).toBe(expected);
});
