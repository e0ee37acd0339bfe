// Usage: fork it with the options of the simulation's `createServer`, as JSON. It serves a model API on loopback.
import { createServer as createHttpServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { createServer } from '../simulation/batch/servers.mjs';

const BODIES = {
  200: { choices: [{ message: { content: 'Hello' } }] },
  429: { error: { message: 'Rate limit reached', code: 'rate_limit_exceeded' } },
};

const options = JSON.parse(process.argv[2]);
const respond = createServer(options);

/** A window's headers are in whole seconds, which is too coarse for a window of one second. */
const sendsHeaders = options.algorithm === 'token bucket';

const server = createHttpServer(async (request, response) => {
  const { status, headers } = respond((await json(request)).max_tokens);
  response
    .writeHead(status, { ...(sendsHeaders && headers), 'content-type': 'application/json' })
    .end(JSON.stringify(BODIES[status]));
});
server.listen(0, '127.0.0.1', () => process.send(`http://127.0.0.1:${server.address().port}/v1`));
process.on('disconnect', () => process.exit());
