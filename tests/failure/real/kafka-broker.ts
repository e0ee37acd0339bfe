import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';

const API_KEYS = { produce: 0, metadata: 3, apiVersions: 18 };

const encodeInteger = (byteCount: number) => (value: number) => {
  const bytes = Buffer.alloc(byteCount);
  bytes.writeIntBE(value, 0, byteCount);
  return bytes;
};
const [int16, int32] = [encodeInteger(2), encodeInteger(4)];
const encodeString = (text: string) => Buffer.concat([int16(text.length), Buffer.from(text)]);
const encodeArray = (...items: Buffer[][]) => Buffer.concat([int32(items.length), ...items.flat()]);

/**
 * A loopback broker that speaks version 0 of Kafka's protocol and leads the one partition of the topic "orders".
 * It answers each produce request with the error code `failure`, or closes the connection.
 */
export async function startKafkaBroker(failure: number | 'close') {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket.on('error', () => {}));
    // The client waits for each response, and its requests are too short to be split.
    socket.on('data', (request: Buffer) => {
      const body = createResponseBody(request.readInt16BE(4));
      if (!body) return void socket.end();
      const response = Buffer.concat([request.subarray(8, 12), ...body]);
      socket.write(Buffer.concat([int32(response.length), response]));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  function createResponseBody(apiKey: number) {
    if (apiKey === API_KEYS.apiVersions) {
      const versions = Object.values(API_KEYS).map((key) => [int16(key), int16(0), int16(0)]);
      return [int16(0), encodeArray(...versions), int32(0)];
    }
    if (apiKey === API_KEYS.metadata) {
      const partition = [int16(0), int32(0), int32(1), encodeArray(), encodeArray()];
      return [
        encodeArray([int32(1), encodeString('127.0.0.1'), int32(port)]),
        encodeArray([int16(0), encodeString('orders'), encodeArray(partition)]),
      ];
    }
    if (failure === 'close') return undefined;
    return [encodeArray([encodeString('orders'), encodeArray([int32(0), int16(failure), Buffer.alloc(8)])])];
  }

  return {
    url: `kafka://127.0.0.1:${port}`,
    stop() {
      for (const socket of sockets) socket.destroy();
      return once(server.close(), 'close');
    },
  };
}
