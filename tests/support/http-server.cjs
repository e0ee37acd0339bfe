const { once } = require('node:events');
const { createServer } = require('node:http');

/** The ways in which a server answers, or fails to. */
const reply = {
  ok: (response) => response.end('ok'),
  status:
    (status, headers = {}, body = `status ${status}`) =>
    (response) =>
      response.writeHead(status, headers).end(body),
  reset: (response) => response.socket.resetAndDestroy(),
  close: (response) => response.socket.end(),
  hang: () => {},
  stall: (response) => response.writeHead(200, { 'content-length': 100 }).write('half'),
  cut: (response) =>
    response.writeHead(200, { 'content-length': 100 }).write('half', () => response.socket.end()),
};

/** A loopback server that gives the replies in turn, and then repeats the last. */
async function startServer(replies, port = 0) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray().catch(() => []));
    const closed = once(response, 'close');
    requests.push({ method: request.method, url: request.url, headers: request.headers, body, closed });
    (replies[requests.length - 1] ?? replies.at(-1))(response, request);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    requests,
    stop() {
      server.closeAllConnections();
      return once(server.close(), 'close');
    },
  };
}

/** A loopback port on which nothing listens. */
async function freePort() {
  const { url, stop } = await startServer([]);
  await stop();
  return Number(new URL(url).port);
}

module.exports = { freePort, reply, startServer };
