import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { reply } from '../support/http-server.cjs';
import { type Answer, FINAL, json, RETRIED, TRANSIENT, useClients, waiting } from './real/driver.js';

const { call, meet } = useClients('more-sdks.mjs');

type Case = [failure: string, answer: Answer, expected: object];

function understands(client: string, cases: Case[]) {
  test.each(cases)(`${client}: %s`, async (_failure, answer, expected) => {
    expect(await meet(client, answer)).toMatchObject(expected);
  });
}

const IN_30_SECONDS = { 'retry-after': '30' };

describe.each(['got', 'axios text', 'axios bytes', 'gaxios'])('a body, whatever its form', (client) => {
  const forbidden = (reason: string) => json(403, { error: { code: 403, errors: [{ reason }] } });
  const retryInfo = { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '34s' };
  understands(client, [
    ["Google's rate limit", forbidden('userRateLimitExceeded'), TRANSIENT],
    ["Google's refusal", forbidden('insufficientPermissions'), FINAL],
    ["Google's RetryInfo", json(429, { error: { code: 429, details: [retryInfo] } }), waiting(34_000)],
    [
      "GitHub's secondary limit",
      json(403, { message: 'You have exceeded a secondary rate limit.' }),
      waiting(60_000),
    ],
    [
      "Telegram's retry_after",
      json(429, { error_code: 429, parameters: { retry_after: 30 } }),
      waiting(30_000),
    ],
    ["Discord's retry_after", json(429, { global: false, retry_after: 1.5 }), waiting(1_500)],
    ["OpenAI's spent quota", json(429, { error: { code: 'insufficient_quota' } }), FINAL],
    [
      'a reset in an unknown unit',
      json(429, {}, { 'gw-ratelimit-reset': '1500' }),
      { ...TRANSIENT, delay: 0 },
    ],
  ]);
});

describe.each(['gaxios', 'slack', 'discord', 'azure', 'superagent', 'notion'])('%s', (client) => {
  understands(client, [
    ['a reset', reply.reset, TRANSIENT],
    ["a gateway's page", reply.status(502, { 'content-type': 'text/html' }, '<h1>Bad Gateway'), TRANSIENT],
    ['401', json(401, { message: 'No' }), FINAL],
  ]);
});

describe("a client's own timeout", () => {
  test.each(['gaxios', 'slack', 'superagent', 'notion'])(
    '%s shows it, so it is transient',
    async (client) => {
      expect(await meet(client, reply.hang, { timeout: 30 })).toMatchObject(TRANSIENT);
    },
  );

  test.each(['azure', 'discord', 'supabase'])(
    '%s ends in a bare abort, which is retried only if the run has a signal',
    async (client) => {
      expect(await meet(client, reply.hang, { timeout: 30 })).toMatchObject(FINAL);
      expect(await meet(client, reply.hang, { timeout: 30, withSignal: true })).toMatchObject(RETRIED);
    },
  );

  test("gaxios's is not mistaken for a cancellation, nor the reverse", async () => {
    expect(await meet('gaxios', reply.hang, { timeout: 30_000, abort: 'cancel' })).toMatchObject(FINAL);
  });
});

describe('throttling', () => {
  for (const client of ['slack', 'azure', 'superagent', 'notion'])
    understands(client, [['Retry-After', json(429, {}, IN_30_SECONDS), waiting(30_000)]]);
  understands('discord', [['Retry-After, plus its margin', json(429, {}, IN_30_SECONDS), waiting(30_050)]]);
});

describe("DynamoDB's transactions", () => {
  const named = (name: string, fields = {}) =>
    json(400, { __type: `com.amazonaws.dynamodb.v20120810#${name}`, message: 'No', ...fields });
  const cancelled = (...codes: string[]) =>
    named('TransactionCanceledException', { CancellationReasons: codes.map((Code) => ({ Code })) });
  understands('dynamodb', [
    ['TransactionConflictException', named('TransactionConflictException'), TRANSIENT],
    ['throttling', cancelled('None', 'ThrottlingError'), TRANSIENT],
    ['a conflict in the last item', cancelled(...Array(99).fill('None'), 'TransactionConflict'), TRANSIENT],
    [
      'a failed condition beside a conflict',
      cancelled('TransactionConflict', 'ConditionalCheckFailed'),
      FINAL,
    ],
    ['a wrong item', cancelled('ValidationError'), FINAL],
  ]);
});

describe("Slack's errors, which come as a 200", () => {
  const refusal = (error: string) => json(200, { ok: false, error });
  understands('slack', [
    ['invalid_auth', refusal('invalid_auth'), FINAL],
    ['service_unavailable', refusal('service_unavailable'), TRANSIENT],
    ['channel_not_found', refusal('channel_not_found'), RETRIED],
  ]);
});

describe.each(['supabase', 'supabase result'])("Supabase's errors, which have no status", (client) => {
  const coded = (status: number, code: string) => json(status, { code, message: 'No', details: null });
  understands(client, [
    ['a reset', reply.reset, TRANSIENT],
    ['no connection to the database', coded(503, 'PGRST001'), TRANSIENT],
    ['a wrong key', coded(401, 'PGRST301'), FINAL],
    ['a null violation', coded(400, '23502'), FINAL],
    ['a duplicate key', coded(409, '23505'), RETRIED],
  ]);
});

describe('SMTP, in which a 4xx passes and a 5xx does not', () => {
  const says = (line: string) => (socket: Socket) => socket.write(`${line}\r\n`);

  test.each<[string, string, (socket: Socket) => unknown, object]>([
    ['throttling', 'MAIL', says('421 4.7.0 Slow down'), TRANSIENT],
    ['a wrong password', 'AUTH', says('535 5.7.8 No'), FINAL],
    ['an unknown recipient', 'RCPT', says('550 5.1.1 No'), FINAL],
    ['a reset', 'MAIL', (socket) => socket.resetAndDestroy(), TRANSIENT],
    ['a closed connection', 'MAIL', (socket) => socket.end(), TRANSIENT],
  ])('nodemailer: %s', async (_failure, failing, fail, expected) => {
    const usual: Record<string, string> = { EHLO: '250-localhost\r\n250 AUTH PLAIN', AUTH: '235 OK' };
    const server = createServer((socket) => {
      says('220 localhost')(socket);
      socket.on('error', () => {});
      socket.on('data', (line) => {
        const command = String(line).slice(0, 4);
        (command === failing ? fail : says(usual[command] ?? '250 OK'))(socket);
      });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `smtp://127.0.0.1:${(server.address() as AddressInfo).port}`;
    expect(await call('nodemailer', url).finally(() => server.close())).toMatchObject(expected);
  });
});
