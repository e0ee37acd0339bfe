import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Calls `use` with the URL of a loopback server that responds with 503 to its first `failures` requests. */
export async function withFlakyServer(failures: number, use: (url: string) => Promise<void>): Promise<void> {
  let requests = 0;
  const server = createServer((_request, response) => {
    response.statusCode = ++requests <= failures ? 503 : 200;
    response.end(`answer to request ${requests}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  } finally {
    server.close();
  }
}
