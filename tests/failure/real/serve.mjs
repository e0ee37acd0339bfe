// Makes the calls that a test asks for, through a runner, in a process of its own: several clients are ESM-only.
import { classifyWithBudget } from './classify.mjs';
import { read } from './read.mjs';

/** `bodies` make, once for all the attempts, what a message between processes cannot carry. */
export function serve(clients, bodies = {}) {
  process.on('message', async ({ client, body, withBudget, ...call }) => {
    const classify = withBudget ? classifyWithBudget : undefined;
    process.send(await read(clients[client], { ...call, body: bodies[body]?.() }, classify));
  });
}
