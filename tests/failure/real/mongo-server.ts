import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { BSON } from 'mongodb';

const [OP_REPLY, OP_QUERY, OP_MSG] = [1, 2004, 2013];
const HANDSHAKE = { ok: 1, ismaster: true, minWireVersion: 0, maxWireVersion: 21 };

const encodeIntegers = (...values: number[]) => Buffer.from(Int32Array.from(values).buffer);

/** A loopback server that completes MongoDB's handshake, and fails each command with the error code `code`. */
export async function startMongoServer(code: number) {
  const server = createServer((socket) => {
    socket.on('error', () => {});
    // The client waits for each response, and its requests are too short to be split.
    socket.on('data', (request: Buffer) => {
      const isHandshake = request.readInt32LE(12) === OP_QUERY;
      // OP_REPLY has flags, a cursor, an offset and a count. OP_MSG has flags and the kind of its section.
      const body = isHandshake
        ? Buffer.concat([encodeIntegers(0, 0, 0, 0, 1), BSON.serialize(HANDSHAKE)])
        : Buffer.concat([Buffer.alloc(5), BSON.serialize({ ok: 0, code, errmsg: 'Failed' })]);
      const header = encodeIntegers(
        16 + body.length,
        1,
        request.readInt32LE(4),
        isHandshake ? OP_REPLY : OP_MSG,
      );
      socket.write(Buffer.concat([header, body]));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `mongodb://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => once(server.close(), 'close'),
  };
}
