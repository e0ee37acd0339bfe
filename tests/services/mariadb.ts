import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { freePort } from '../support/http-server.cjs';
import { kill, launch, run } from '../support/subprocess.js';

/** Debian keeps the server off the PATH of users other than root. */
const SEARCH_PATH = [...process.env.PATH!.split(delimiter), '/usr/sbin'];

export async function startMariadb() {
  const program = SEARCH_PATH.map((directory) => join(directory, 'mariadbd')).find(existsSync);
  if (!program) throw new Error('mariadbd was not found. Install it: apt-get install mariadb-server');
  const [port, dataDirectory] = [await freePort(), mkdtempSync(join(tmpdir(), 'backoff-mariadb-'))];
  const common = ['--no-defaults', `--datadir=${dataDirectory}`, '--innodb-log-file-size=4M'];
  await run('mariadb-install-db', [...common, '--auth-root-authentication-method=normal', '--skip-test-db']);
  const address = ['--bind-address=127.0.0.1', `--port=${port}`, `--socket=${join(dataDirectory, 'socket')}`];
  const args = [...common, ...address, `--user=${userInfo().username}`];
  const server = await launch(program, args, 'ready for connections');
  return {
    url: `mysql://root@127.0.0.1:${port}/`,
    stop: () => kill(server).then(() => rmSync(dataDirectory, { recursive: true })),
  };
}
