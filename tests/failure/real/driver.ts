import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { freePort, reply, startServer } from '../../support/http-server.cjs';
import { kill } from '../../support/subprocess.js';

export type Answer = (response: ServerResponse) => unknown;

/** What the library made of a call's first error, and what a runner then did. */
export interface Reading {
  failed: boolean;
  retried: boolean;
  transient: boolean;
  safe: boolean;
  asked?: number;
  delay?: number;
}

export const TRANSIENT = { failed: true, retried: true, transient: true };
export const RETRIED = { failed: true, retried: true, transient: false };
export const FINAL = { failed: true, retried: false, transient: false };

// With `withBudget`, a reading also has the adapters' classification and the state of a budget.
export const OUTAGE = { ...TRANSIENT, conflict: false, jobRetried: true, budgetState: 'down' };
export const REJECTED = { ...FINAL, conflict: false, jobRetried: false, budgetState: 'healthy' };
export const ANSWERED = { ...RETRIED, conflict: false, jobRetried: true, budgetState: 'healthy' };
export const CONFLICT = { ...ANSWERED, conflict: true };

/** The runner adds up to a fifth to the wait that is asked for. */
export const waiting = (asked: number) => ({
  ...TRANSIENT,
  asked,
  delay: { asymmetricMatch: (delay: number) => delay >= asked && delay <= asked * 1.2 + 1 },
});

export const nowhere = async () => `http://127.0.0.1:${await freePort()}/`;

export const json = (status: number, body: object, headers = {}): Answer =>
  reply.status(status, { 'content-type': 'application/json', ...headers }, JSON.stringify(body));

/** Runs the clients of `script` for the tests of one file. Its environment is empty, so they find no keys or proxies. */
export function useClients(script: string) {
  let child: ChildProcess;
  beforeAll(() => {
    child = fork(join(__dirname, script), {
      env: { AWS_EC2_METADATA_DISABLED: 'true' },
      // JSON would drop a header whose value is undefined.
      serialization: 'advanced',
      execArgv: ['--no-warnings'],
    });
  });
  afterAll(() => kill(child));

  async function call(client: string, url: string, options: object = {}): Promise<Reading> {
    child.send({ client, url, ...options });
    const [reading] = await once(child, 'message');
    return reading;
  }

  /** Calls a server that gives these responses in order. `requests` is what reached it. */
  async function meet(client: string, answers: Answer | Answer[], options?: object) {
    const { url, requests, stop } = await startServer([answers].flat());
    const reading = await call(client, url, options).finally(stop);
    return { ...reading, requests };
  }

  return { call, meet };
}
