import { once } from 'node:events';
import { constants, createSecureServer, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo, Server, Socket } from 'node:net';
import { generate } from 'selfsigned';

export type Http2Answer = (stream: ServerHttp2Stream, socket: Socket) => void;

export const HTTP2_FAILURES: [string, Http2Answer][] = [
  ['REFUSED_STREAM', (stream) => stream.close(constants.NGHTTP2_REFUSED_STREAM)],
  ['INTERNAL_ERROR', (stream) => stream.close(constants.NGHTTP2_INTERNAL_ERROR)],
  ['ENHANCE_YOUR_CALM', (stream) => stream.close(constants.NGHTTP2_ENHANCE_YOUR_CALM)],
  ['GOAWAY', (stream) => stream.session!.goaway(constants.NGHTTP2_ENHANCE_YOUR_CALM)],
  // The ping lets the client finish writing. Reset in mid-write, node:http2 may raise no error, and axios then hangs.
  ['a dropped session', (stream, socket) => stream.session!.ping(() => socket.resetAndDestroy())],
];

export async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const identity = generate([{ name: 'commonName', value: 'localhost' }], {
  keyType: 'ec',
  algorithm: 'sha256',
  extensions: [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }],
});

/** Lends `visit` a server that speaks only HTTP/2, and its self-signed certificate. */
export async function withHttp2<T>(answer: Http2Answer, visit: (url: string, ca: string) => Promise<T>) {
  const { private: key, cert } = await identity;
  let socket: Socket;
  const server = createSecureServer({ key, cert }).on('connection', (opened) => (socket = opened));
  server.on('stream', (stream) => {
    stream.on('error', () => {}).session!.on('error', () => {});
    answer(stream, socket);
  });
  server.on('session', (session) => session.unref());
  return visit(`https://${await listen(server)}/`, cert).finally(() => server.close());
}
