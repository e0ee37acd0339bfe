import { once } from 'node:events';
import { constants, createSecureServer, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import { generate } from 'selfsigned';
import { Agent, fetch as undiciFetch } from 'undici';
import { read, setUp, stops } from './set-up.js';

type Failure = (stream: ServerHttp2Stream, socket: Socket) => void;

const FAILURES: Record<string, Failure> = {
  REFUSED_STREAM: (stream) => stream.close(constants.NGHTTP2_REFUSED_STREAM),
  INTERNAL_ERROR: (stream) => stream.close(constants.NGHTTP2_INTERNAL_ERROR),
  GOAWAY: (stream) => stream.session!.goaway(constants.NGHTTP2_ENHANCE_YOUR_CALM),
  'a session that ends': (stream) => stream.session!.destroy(),
  'a dropped connection': (_stream, socket) => socket.destroy(),
};
const certificate = generate();

/** A server that fails the first attempt, and a retrying fetch that speaks HTTP/2 to it. */
async function setUpHttp2(fail: Failure) {
  const { private: key, cert } = await certificate;
  const sockets: Socket[] = [];
  const streams: ServerHttp2Stream[] = [];
  const server = createSecureServer({ key, cert });
  server.on('connection', (socket: Socket) => sockets.push(socket));
  server.on('stream', (stream: ServerHttp2Stream) => {
    streams.push(stream.on('error', () => {}));
    // undici itself resends a GET after REFUSED_STREAM, so every stream fails until the runner has retried.
    if (delays.length === 0) return fail(stream, sockets.at(-1)!);
    stream.respond();
    stream.end('ok');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  stops.push(() => {
    sockets.forEach((socket) => socket.destroy());
    server.close();
  });
  const dispatcher = new Agent({ allowH2: true, connect: { rejectUnauthorized: false } });
  stops.push(() => dispatcher.destroy());
  const send = (input: string, init: object) => undiciFetch(input, { ...init, dispatcher });
  const { fetch, delays } = await setUp([], {}, { fetch: send as never });
  return { fetch, delays, streams, url: `https://127.0.0.1:${(server.address() as AddressInfo).port}/` };
}

describe.each(Object.entries(FAILURES))('after %s', (_name, fail) => {
  test('a GET is retried', async () => {
    const { fetch, url, delays } = await setUpHttp2(fail);
    expect(await read(fetch(url))).toBe('200 ok');
    expect(delays).not.toEqual([]);
  });

  test('a POST is not', async () => {
    const { fetch, url, streams } = await setUpHttp2(fail);
    await expect(fetch(url, { method: 'POST', body: 'pay' })).rejects.toMatchObject({ name: 'TypeError' });
    expect(streams).toHaveLength(1);
  });
});
