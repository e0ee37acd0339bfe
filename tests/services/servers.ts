import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { freePort } from '../support/http-server.cjs';
import { kill, launch, run } from '../support/subprocess.js';

/** Debian keeps PostgreSQL's server programs off the PATH. */
const DEBIAN_POSTGRES = '/usr/lib/postgresql';

function findProgram(name: string, debianPackage: string) {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const directories = [
    ...versions.map((version) => join(DEBIAN_POSTGRES, version, 'bin')),
    ...process.env.PATH!.split(delimiter),
  ];
  const program = directories.map((directory) => join(directory, name)).find(existsSync);
  if (!program) throw new Error(`${name} was not found. Install it: apt-get install ${debianPackage}`);
  return program;
}

export async function startRedis() {
  const program = findProgram('redis-server', 'redis-server');
  const [port, directory] = [await freePort(), mkdtempSync(join(tmpdir(), 'backoff-redis-'))];
  const start = () =>
    launch(
      program,
      ['--bind', '127.0.0.1', '--port', `${port}`, '--dir', directory, '--save', ''],
      'Ready to accept',
    );
  let server = await start();
  return {
    url: `redis://127.0.0.1:${port}`,
    kill: () => kill(server),
    restart: async () => void (server = await start()),
    stop: () => kill(server).then(() => rmSync(directory, { recursive: true })),
  };
}

export async function startPostgres() {
  const [initdb, postgres] = ['initdb', 'postgres'].map((name) => findProgram(name, 'postgresql'));
  const [port, directory] = [await freePort(), mkdtempSync(join(tmpdir(), 'backoff-postgres-'))];
  const options = { cwd: directory, env: { LC_ALL: 'C' }, ...(await assignOwner(directory)) };
  await run(initdb!, ['-D', directory, '-U', 'postgres', '--auth=trust', '--no-sync'], options);
  const args = ['-D', directory, '-h', '127.0.0.1', '-p', `${port}`, '-k', directory, '-F'];
  const server = await launch(postgres!, args, 'ready to accept connections', options);
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    stop: () => kill(server, 'SIGINT').then(() => rmSync(directory, { recursive: true })),
  };
}

/** PostgreSQL refuses to run as root. */
async function assignOwner(directory: string) {
  if (process.getuid?.() !== 0) return {};
  const getId = async (flag: string) => Number((await run('id', [flag, 'nobody'])).stdout);
  const [uid, gid] = [await getId('-u'), await getId('-g')];
  chownSync(directory, uid, gid);
  return { uid, gid };
}

export async function waitUntil(condition: () => boolean | Promise<boolean>) {
  for (let polls = 0; !(await condition()); polls++) {
    if (polls > 4_000) throw new Error(`Never became true: ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}
