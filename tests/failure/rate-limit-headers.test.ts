import { findResultHeaders, parseQuotas, type Quota } from '../../src/failure/rate-limit-headers.js';

const NOW = Date.UTC(2027, 0, 1);
/** Two minutes ahead of the local clock. */
const DATE = 'Fri, 01 Jan 2027 00:02:00 GMT';
const RESET_EPOCH_SECONDS = String(NOW / 1000 + 150);

beforeEach(() => {
  jest.spyOn(Date, 'now').mockReturnValue(NOW);
});

function createQuota(name: string, overrides: Partial<Quota> = {}): Quota {
  return {
    name,
    unit: 'requests',
    limit: 100,
    remaining: 7,
    resetDelay: 30_000,
    hasResetTime: false,
    isTokenBucket: false,
    ...overrides,
  };
}

/** `template` is a header name with `*` in place of the field. */
function createHeaders(template: string, reset = '30', remaining = '7', limit = '100') {
  const fields = Object.entries({ limit, remaining, reset });
  return Object.fromEntries(fields.map(([field, value]) => [template.replace('*', field), value]));
}

const TOKEN_BUCKET = { unit: 'tokens', isTokenBucket: true } as const;
const WINDOW_HEADERS = createHeaders('X-RateLimit-*');

describe.each<[string, (fields: Record<string, string>) => unknown]>([
  ['a plain object', (fields) => fields],
  ['a Headers', (fields) => new Headers(fields)],
  ['a Map', (fields) => new Map(Object.entries(fields))],
])('parseQuotas of %s', (_, toHeaders) => {
  test.each<[string, Record<string, string>, Quota[]]>([
    [
      'OpenAI requests',
      createHeaders('x-ratelimit-*-requests', '30s'),
      [createQuota('requests', { isTokenBucket: true })],
    ],
    ...['tokens', 'project-tokens'].map((name): [string, Record<string, string>, Quota[]] => [
      `OpenAI ${name}`,
      createHeaders(`x-ratelimit-*-${name}`, '0m30s'),
      [createQuota(name, TOKEN_BUCKET)],
    ]),
    ...['tokens', 'input-tokens', 'output-tokens'].map((name): [string, Record<string, string>, Quota[]] => [
      `Anthropic ${name}`,
      { ...createHeaders(`anthropic-ratelimit-${name}-*`, '2027-01-01T00:02:30Z'), date: DATE },
      [createQuota(name, { ...TOKEN_BUCKET, hasResetTime: true })],
    ]),
    [
      'Anthropic requests, with no Date',
      createHeaders('anthropic-ratelimit-requests-*', '2027-01-01T00:00:30Z'),
      [createQuota('requests', { isTokenBucket: true, hasResetTime: true })],
    ],
    [
      'GitHub',
      { ...createHeaders('X-RateLimit-*', RESET_EPOCH_SECONDS), 'X-RateLimit-Used': '93', Date: DATE },
      [createQuota('x-ratelimit', { hasResetTime: true })],
    ],
    [
      'GitLab',
      { ...createHeaders('RateLimit-*', RESET_EPOCH_SECONDS), Date: DATE },
      [createQuota('ratelimit', { hasResetTime: true })],
    ],
    [
      'X',
      { ...createHeaders('x-rate-limit-*', RESET_EPOCH_SECONDS), date: DATE },
      [createQuota('x-rate-limit', { hasResetTime: true })],
    ],
    ['@fastify/rate-limit', WINDOW_HEADERS, [createQuota('x-ratelimit')]],
    [
      'Kong',
      { ...createHeaders('RateLimit-*'), 'X-RateLimit-Remaining-Minute': '7' },
      [createQuota('ratelimit')],
    ],
    [
      'Discord',
      { ...createHeaders('X-RateLimit-*', RESET_EPOCH_SECONDS), 'X-RateLimit-Reset-After': '1.5' },
      [createQuota('x-ratelimit', { resetDelay: 1_500 })],
    ],
    [
      'named throttlers',
      { ...createHeaders('X-RateLimit-*-long'), 'Retry-After-short': '10' },
      [createQuota('long'), createQuota('short', { limit: undefined, remaining: 0, resetDelay: 10_000 })],
    ],
    ['a throttler named "requests"', createHeaders('X-RateLimit-*-requests'), [createQuota('requests')]],
    [
      'an early IETF draft',
      createHeaders('RateLimit-*', '30', '7', '100, 100;w=60'),
      [createQuota('ratelimit')],
    ],
    [
      'IETF draft 6',
      { ...createHeaders('RateLimit-*'), 'RateLimit-Policy': '100;w=60' },
      [createQuota('ratelimit')],
    ],
    [
      'IETF draft 7',
      { RateLimit: 'limit=100, remaining=7, reset=30', 'RateLimit-Policy': '100;w=60' },
      [createQuota('ratelimit')],
    ],
    [
      'IETF draft 8',
      { RateLimit: '"100-in-1min"; r=7; t=30', 'RateLimit-Policy': '"100-in-1min"; q=100; w=60; pk=:YQ==:' },
      [createQuota('100-in-1min')],
    ],
    [
      'the current IETF draft',
      {
        RateLimit: 'burst;a=7;w=30, "a,b;r=1";a=7;w=30',
        'RateLimit-Policy': '"burst";q=100;w=60;qu="requests"',
      },
      [createQuota('burst'), createQuota('a,b;r=1', { limit: undefined })],
    ],
    [
      'IETF policies with other units',
      {
        RateLimit: 'a;r=7;t=30, b;r=7;t=30, c;r=7;t=30',
        'RateLimit-Policy': 'a;q=100;qu="content-bytes", b;q=100;qu="tokens", c;q=100;qu="request"',
      },
      [createQuota('c')],
    ],
    [
      'a negative limit',
      createHeaders('x-ratelimit-*', '30', '7', '-1'),
      [createQuota('x-ratelimit', { limit: undefined })],
    ],
    [
      'zeros',
      createHeaders('x-ratelimit-*', '0', '0', '0'),
      [createQuota('x-ratelimit', { limit: 0, remaining: 0, resetDelay: 0 })],
    ],
  ])('reads %s', (_server, fields, expected) => {
    expect(parseQuotas(toHeaders(fields)).toSorted((a, b) => a.name.localeCompare(b.name))).toEqual(
      expected.toSorted((a, b) => a.name.localeCompare(b.name)),
    );
  });
});

test.each<[string, unknown]>([
  ['a negative count', createHeaders('x-ratelimit-*-tokens', '30s', '-1')],
  ['a malformed count', createHeaders('x-ratelimit-*', '30', '7 left')],
  ['a count of 400 digits', createHeaders('x-ratelimit-*', '30', '9'.repeat(400))],
  ['no count', createHeaders('x-ratelimit-*', '30', '')],
  ['a negative reset', createHeaders('x-ratelimit-*', '-1')],
  ['a malformed reset', createHeaders('x-ratelimit-*', 'soon')],
  ['no reset', createHeaders('x-ratelimit-*', '')],
  ['another prefix', createHeaders('gw-ratelimit-*')],
  ['malformed policies', { ratelimit: 'a;t=30, b;r=1, c;r;t=1, ;, "d' }],
  ['an oversized value', { ratelimit: `${'a'.repeat(5_000)};r=7;t=30` }],
  ['undefined', undefined],
  ['null', null],
  ['a string', 'x-ratelimit-remaining: 7'],
  [
    'an endless iterator',
    {
      *keys() {
        for (;;) yield 'x';
      },
    },
  ],
  [
    'a method that throws',
    {
      keys() {
        throw new Error('boom');
      },
    },
  ],
])('parseQuotas finds no quota in %s', (_, headers) => {
  expect(parseQuotas(headers)).toEqual([]);
});

test.each([
  [{ Age: '1' }, 0],
  [{ 'X-Cache': 'MISS, HIT' }, 0],
  [{ 'X-Cache': 'Hit from cloudfront', 'CF-Cache-Status': 'DYNAMIC' }, 0],
  [{ 'X-Cache': 'TCP_HIT' }, 0],
  [{ 'X-Cache-Status': 'UPDATING' }, 0],
  [{ 'X-Vercel-Cache': 'STALE' }, 0],
  [{ 'CF-Cache-Status': 'HIT' }, 0],
  [{ 'Cache-Status': 'Proxy; hit; ttl=3' }, 0],
  [{ Age: '0' }, 1],
  [{ 'X-Cache': 'RefreshHit from cloudfront' }, 1],
  [{ 'Cache-Status': 'Proxy; fwd=stale' }, 1],
  [{ 'X-Cache-Key': 'hit' }, 1],
])('a response with %j has %i quotas', (cacheHeaders, expectedCount) => {
  expect(parseQuotas({ ...WINDOW_HEADERS, ...cacheHeaders })).toHaveLength(expectedCount);
});

test('parseQuotas returns at most 32 quotas', () => {
  const headers = Array.from({ length: 100 }, (_, index) => createHeaders(`x-ratelimit-*-n${index}`));
  expect(parseQuotas(Object.assign({}, ...headers))).toHaveLength(32);
});

describe('findResultHeaders', () => {
  const response = new Response();

  test.each<[string, unknown, unknown]>([
    ['a Response', response, response.headers],
    ['a result of axios, got or Octokit', { status: 200, headers: WINDOW_HEADERS }, WINDOW_HEADERS],
    ['a result of withResponse()', { data: {}, response }, response.headers],
    ['undefined', undefined, undefined],
    ['a string', 'text', undefined],
    [
      'a getter that throws',
      {
        get headers() {
          throw new Error('boom');
        },
      },
      undefined,
    ],
  ])('of %s', (_, result, expected) => {
    expect(findResultHeaders(result)).toBe(expected);
  });

  test('reads only headers and response', () => {
    const get = jest.fn();
    findResultHeaders(new Proxy({}, { get }));
    expect(get.mock.calls.map(([, key]) => key)).toEqual(['headers', 'response']);
  });
});

describe('only a whole header name has a meaning', () => {
  test.each([
    createHeaders('proxy-anthropic-ratelimit-requests-*'),
    createHeaders('anthropic-ratelimit-requests-*-previous'),
    { 'x-ratelimit-remaining': '7', 'x-ratelimit-resets': '30' },
    { 'x-ratelimit-retry-after-burst': '30' },
  ])('%j has no quota', (headers) => {
    expect(parseQuotas(headers)).toEqual([]);
  });

  test.each([{ 'X-Template-Cache-Status': 'HIT' }, { 'X-Cache': 'Stale entry replaced' }])(
    '%j is not a cache hit',
    (cacheHeaders) => {
      expect(parseQuotas({ ...WINDOW_HEADERS, ...cacheHeaders })).toHaveLength(1);
    },
  );

  test.each(['requests-daily', 'search-requests'])('the limit %s is not a token bucket', (name) => {
    expect(parseQuotas(createHeaders(`x-ratelimit-*-${name}`, '30s'))).toEqual([createQuota(name)]);
  });

  test('a throttler whose name begins with "ms" is not a delay in milliseconds', () => {
    expect(parseQuotas({ 'retry-after-msgs': '30' })).toEqual([
      createQuota('msgs', { limit: undefined, remaining: 0 }),
    ]);
  });
});

describe('a header value', () => {
  test('may have surrounding whitespace', () => {
    expect(parseQuotas(createHeaders('x-ratelimit-*', ' 30 ', ' 7 ', ' 100 '))).toEqual([
      createQuota('x-ratelimit'),
    ]);
  });

  test('may have several decimal places', () => {
    expect(parseQuotas(createHeaders('x-ratelimit-*', '30', '7.25'))).toMatchObject([{ remaining: 7.25 }]);
  });

  test('that is undefined hides no other header', () => {
    expect(parseQuotas({ 'x-ratelimit-limit-burst': undefined, ...WINDOW_HEADERS })).toHaveLength(1);
  });

  test.each([
    [4_096, 1],
    [4_097, 0],
  ])('of %i characters with its name gives %i quotas', (length, expectedCount) => {
    const remaining = '7;'.padEnd(length - 'x-ratelimit-remaining'.length, 'x');
    expect(parseQuotas(createHeaders('x-ratelimit-*', '30', remaining))).toHaveLength(expectedCount);
  });
});

test('an IETF policy with no remaining count is not a quota', () => {
  expect(parseQuotas({ ratelimit: '"daily";t=60, "burst";r=7;t=30' })).toEqual([
    createQuota('burst', { limit: undefined }),
  ]);
});
