import { EventEmitter, once } from 'node:events';
import { open } from 'node:fs/promises';
import { IncomingMessage, ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { PassThrough, Readable, Stream, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { bullmqBackoff } from '../../src/adapters/index.js';
import { BackOffRunner, giveUpOf, NoWaitingBackoffStrategy } from '../../src/index.js';

const runner = new BackOffRunner(new NoWaitingBackoffStrategy(3), { retryIf: () => true });

/** How often a wrapped function is called with `argument`, if it does `use` and then fails. */
async function callsWith(argument: unknown, use: () => unknown = () => {}) {
  const fn = jest.fn(async (_name: string, _argument: unknown) => {
    await use();
    throw new Error('Down');
  });
  await expect(runner.wrap(fn)('upload', argument)).rejects.toThrow('Down');
  return fn.mock.calls.length;
}

const nodeStream = () => Readable.from(['a', 'b']);
const webStream = () => new Blob(['ab']).stream();

function* rows() {
  yield* [1, 2, 3, 4];
}
async function* asyncRows() {
  yield* rows();
}

class Envelope {
  constructor(readonly raw: unknown) {}
}

const instanceWith = (fields: object) => Object.freeze(Object.assign(new Envelope(null), fields));

function kind<T>(name: string, create: () => T, read: (source: T) => unknown) {
  return { name, create, read: read as (source: unknown) => unknown };
}

const sink = () => new Writable({ write: (_chunk, _encoding, done) => done() });
const serverResponse = () => new ServerResponse(new IncomingMessage(new Socket()));

const createTable = (size: number): Record<string, unknown> =>
  Object.fromEntries(Array.from({ length: size }, (_, key) => [`k${key}`, key]));

/** With the argument and its six lists, the search has met so many objects when it comes to the source's list. */
const behindObjects = (count: number, source: unknown) => [
  ...[1_000, 1_000, 1_000, 1_000, count - 4_007].map((length) => Array(length).fill({})),
  [source],
];

const PLACES: [string, (source: unknown) => unknown][] = [
  ['as an argument', (source) => source],
  ['as a field', (source) => ({ name: 'a', empty: null, body: source })],
  ['in an instance in a list', (source) => [new Envelope(source)]],
  ['as the 1,000th element', (source) => [...Array(999).fill({}), source]],
  ['behind a long list', (source) => ({ rows: Array(100_000).fill(1), file: { source } })],
  [
    'behind many numbers',
    (source) => ({ rows: Array.from({ length: 500 }, () => Array(20).fill(1)), files: [{ source }] }),
  ],
  ['among many keys', (source) => ({ source, ...createTable(2_000) })],
  ['in a Map', (source) => new Map([['file', source]])],
  ['in a Set', (source) => new Set([source])],
  ['six levels down', (stream) => [[[{ files: [Object.assign(Object.create(null), { stream })] }]]]],
];

describe.each([
  kind('a Node stream', nodeStream, text),
  kind('a Node stream that is read by hand', nodeStream, (stream) => stream.read()),
  kind('a Node stream that is destroyed', nodeStream, (stream) => stream.destroy()),
  kind(
    'a piped stream with no data yet',
    () => new PassThrough(),
    (stream) => stream.pipe(new PassThrough()),
  ),
  kind('a writable stream', sink, (stream) => stream.write('01234')),
  kind('a corked writable stream', sink, (stream) => stream.cork() ?? stream.write('01234')),
  kind('a writable stream that is ended', sink, (stream) => stream.end()),
  kind('a writable stream that is destroyed', sink, (stream) => stream.destroy()),
  kind('a writable stream that is piped to', sink, (stream) => new PassThrough().pipe(stream)),
  kind("a server's response", serverResponse, (response) => response.write('first row')),
  kind('a web stream', webStream, (stream) => stream.getReader().read()),
  kind('a web stream that is unlocked again', webStream, (stream) => stream.pipeTo(new WritableStream())),
  kind(
    'a Response',
    () => new Response('ab'),
    (response) => response.text(),
  ),
])('$name', ({ create, read }) => {
  test.each(PLACES)('is not passed again once the call has used it, %s', async (_name, place) => {
    const source = create();
    expect(await callsWith(place(source), () => read(source))).toBe(1);
  });

  test('nor if it was used before the call', async () => {
    const source = create();
    await read(source);
    expect(await callsWith(source)).toBe(1);
  });

  test('is passed again if the call failed before using it', async () => {
    expect(await callsWith(create())).toBe(3);
  });
});

describe.each<[string, () => object]>([
  ['a generator', rows],
  ['an async generator', asyncRows],
  ["an array's iterator", () => [1, 2].values()],
  ['a bare async iterable', () => ({ [Symbol.asyncIterator]: asyncRows })],
  ["a web stream's reader", () => webStream().getReader()],
  ['a writable web stream', () => new WritableStream()],
  ['its writer', () => new WritableStream().getWriter()],
  ['a TransformStream', () => new TransformStream()],
  ['an old-style stream', () => new Stream()],
  ['a readline interface', () => createInterface({ input: Readable.from([]) })],
])("%s, which doesn't show whether it was used,", (_kind, create) => {
  test.each(PLACES)('is never passed again, %s', async (_name, place) => {
    expect(await callsWith(place(create()))).toBe(1);
  });

  test('is left unchanged', async () => {
    const source = create();
    const keys = Reflect.ownKeys(source);
    await callsWith(source);
    expect(Reflect.ownKeys(source)).toEqual(keys);
  });
});

test('no getter or method of an argument is called', async () => {
  const get = jest.fn();
  const names = ['body', 'pipe', 'on', 'next', 'getReader', 'emit', Symbol.asyncIterator, Symbol.toStringTag];
  const getters = Object.fromEntries(names.map((name) => [name, { get, enumerable: true }]));
  const map = Object.assign(new Map(), { values: get, [Symbol.iterator]: get });
  const list = Object.defineProperty([1], 0, { get });
  expect(
    await callsWith([Object.create(null, getters), Object.create(Object.create(null, getters)), map, list]),
  ).toBe(3);
  expect(get).not.toHaveBeenCalled();
});

test('a call that succeeds does not look at its arguments, and a large table is listed only once', async () => {
  const ownKeys = jest.fn(Reflect.ownKeys);
  const cache = new Proxy(Object.fromEntries(Array.from({ length: 1_001 }, (_, key) => [key, key])), {
    ownKeys,
  });
  await runner.wrap((_options: object) => 'ok')({ cache });
  expect(ownKeys).not.toHaveBeenCalled();
  await callsWith({ cache });
  await callsWith({ cache });
  expect(ownKeys).toHaveBeenCalledTimes(1);
});

describe('a request that was read to its end', () => {
  async function received(fields: object) {
    const request = Object.assign(nodeStream(), { httpVersion: '1.1' }, fields);
    await text(request);
    return request;
  }

  test.each([
    [3, { body: { id: 1 } }],
    [3, { body: 'text' }],
    [3, { body: {}, _body: true }],
    [3, { body: Object.create(null) }],
    [3, { body: {}, headers: { 'content-length': '2' } }],
    [1, { body: {} }],
    [1, { body: nodeStream() }],
    [1, {}],
  ])('is passed %d times, by what a body parser left on it (%#)', async (calls, fields) => {
    expect(await callsWith(await received(fields))).toBe(calls);
  });

  test("is passed again inside Fastify's request, which has the body", async () => {
    expect(await callsWith({ raw: await received({}), body: { id: 1 } })).toBe(3);
  });

  test('is distinguished from a file beside a body, and from a request that was read in part', async () => {
    const [file, request] = [nodeStream(), Object.assign(nodeStream(), { httpVersion: '1.1', body: 'text' })];
    expect(await callsWith({ file, body: 'text' }, () => text(file))).toBe(1);
    expect(await callsWith(request, () => request.read())).toBe(1);
  });
});

test('a stream that ended with no data has nothing to lose', async () => {
  const empty = Readable.from([]).resume();
  await once(empty, 'close');
  expect(await callsWith(empty)).toBe(3);
});

describe('what is in use, but is not the data of the call,', () => {
  const inUse = <T extends Readable>(stream: T) => stream.resume();

  test.each<[string, () => unknown]>([
    ["a client's socket", () => new Envelope(new Socket().destroy())],
    ["a connection's own streams", () => Object.assign(new EventEmitter(), { parser: inUse(nodeStream()) })],
    ['a logger', () => Object.assign(inUse(nodeStream()), { warn() {} })],
    ["a logger's output", () => ({ out: Object.assign(sink().end(), { _isStdio: true }) })],
  ])('is passed again: %s', async (_name, create) => {
    expect(await callsWith(create())).toBe(3);
  });

  test('does not include a socket that is an argument itself', async () => {
    expect(await callsWith(new Socket().destroy())).toBe(1);
  });
});

test('a read that comes late, while a hook runs, stops the retry', async () => {
  const stream = nodeStream();
  const fn = jest.fn((_stream: unknown) => Promise.reject(new Error('Down')));
  const error = await runner
    .wrap(fn, { onRetry: () => stream.read() })(stream)
    .catch((thrown) => thrown);
  expect(giveUpOf(error)).toMatchObject({ attempts: 1, reason: 'not-retryable' });
  expect(fn).toHaveBeenCalledTimes(1);
});

test('a run around the call does not repeat it either', async () => {
  const generator = rows();
  const fn = jest.fn((source: Iterable<number>) => Promise.reject(new Error(`Lost ${[...source]}`)));
  const outer = new BackOffRunner(new NoWaitingBackoffStrategy(3));
  await expect(outer.run(() => runner.wrap(fn)(generator))).rejects.toThrow('Lost 1,2,3,4');
});

test.each([
  ['fails', () => Promise.reject(new Error('Lost'))],
  ['times out', () => new Promise(() => {})],
])('nor does one that allows overlap, when the call %s', async (_name, send) => {
  const generator = rows();
  const fn = jest.fn((source: Iterator<number>) => {
    source.next();
    return send();
  });
  const outer = new BackOffRunner(new NoWaitingBackoffStrategy(3), { allowOverlap: true });
  await expect(outer.run(() => runner.wrap(fn, { attemptTimeout: 1 })(generator))).rejects.toThrow();
  expect(fn).toHaveBeenCalledTimes(1);
});

test('a job, which starts again from its data, is retried though two wrapped layers used the stream', async () => {
  const send = runner.wrap((_source: Iterable<number>) => Promise.reject(new Error('Lost')));
  const error = await runner
    .wrap(send)(rows())
    .catch((thrown) => thrown);
  expect(giveUpOf(error)).toMatchObject({ reason: 'not-retryable' });
  expect(bullmqBackoff(new NoWaitingBackoffStrategy(3))(1, 'custom', error)).toBe(0);
});

test.each<[string, unknown]>([
  ['null', null],
  ['an array', [1, 2]],
  ['a Set', new Set([1])],
  ['a page with a link to the next', Object.freeze({ next: () => 2 })],
  ['a repository', instanceWith({ read() {} })],
  ['a lock', instanceWith({ releaseLock() {} })],
  ['an Observable', instanceWith({ pipe() {} })],
  ['an account that is not locked', instanceWith({ locked: false })],
  ['an object with no prototype', Object.create(null)],
  ['a Proxy that throws', new Proxy({}, { has: () => JSON.parse('') })],
  ['an object that contains itself', ((self: Record<string, unknown>) => (self.self = self))({})],
])('%s is passed again', async (_name, argument) => {
  expect(await callsWith(argument)).toBe(3);
});

test.each<[string, (source: unknown) => unknown]>([
  ['a seventh level', (source) => [[[[[[[source]]]]]]]],
  ['a list past its 1,000th element', (source) => [...Array(1_000).fill({}), source]],
  ['a table past its 1,000th key', (source) => ({ ...createTable(1_000), source })],
  ['what comes after the 5,000th object', (source) => behindObjects(5_000, source)],
  ['a callback', (source) => Object.assign(() => {}, { source })],
  ['a buffer', (source) => Object.assign(Buffer.alloc(1), { source })],
])('%s is not searched', async (_name, place) => {
  expect(await callsWith(place(rows()))).toBe(3);
});

test.each<[string, (source: unknown) => unknown]>([
  ['4,999 objects', (source) => behindObjects(4_999, source)],
  ['many nulls', (source) => [...Array.from({ length: 6 }, () => Array(1_000).fill(null)), [source]]],
  ['rows that share their parts', (source) => [...Array(100).fill(Array(100).fill({})), [source]]],
])('the search goes on behind %s', async (_name, place) => {
  expect(await callsWith(place(rows()))).toBe(1);
});

test('an object of up to 1,000 keys is searched again in each call', async () => {
  const options = createTable(1_000);
  expect(await callsWith(options)).toBe(3);
  delete options.k0;
  options.body = rows();
  expect(await callsWith(options)).toBe(1);
});

test('a file handle, which keeps its position, is not passed again', async () => {
  const handle = await open(__filename);
  expect(await callsWith(handle).finally(() => handle.close())).toBe(1);
});
