import {
  type ChildProcess,
  execFile,
  type ExecFileOptions,
  spawn,
  type SpawnOptions,
} from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const ROOT = join(__dirname, '../..');

/** The `node_modules` directory of tests/extras. */
export const EXTRAS = join(ROOT, 'tests/node_modules');

/** Runs a program from the project's root. Rejects, with all that it printed, unless it exits with 0. */
export async function run(program: string, args: string[], options: ExecFileOptions = {}) {
  try {
    return await promisify(execFile)(program, args, {
      cwd: ROOT,
      timeout: 280_000,
      ...options,
      encoding: 'utf8',
    });
  } catch (error) {
    const { message, stdout } = error as Error & { stdout: string };
    throw new Error(`${message}\n${stdout}`, { cause: error });
  }
}

export const node = (args: string[], options?: ExecFileOptions) => run(process.execPath, args, options);

/** The entry script of TypeScript 7's compiler. */
export const TSC = join(ROOT, 'node_modules/@typescript/native/bin/tsc');

/** Runs a file of examples/services as a module in tests/, where its imports resolve to the clients of the extras. */
export function runServiceExample(fileName: string, variables: Record<string, string>) {
  const source = readFileSync(join(ROOT, 'examples/services', fileName), 'utf8');
  return node(['--input-type=module-typescript', '--eval', source], {
    cwd: join(ROOT, 'tests'),
    env: { ...process.env, ...variables },
  });
}

/** Resolves once the program has printed `ready`. */
export function launch(program: string, args: string[], ready: string, options: SpawnOptions = {}) {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  return new Promise<ChildProcess>((resolve, reject) => {
    const listen = (chunk: Buffer) => (output += chunk).includes(ready) && resolve(child);
    child.stdout.on('data', listen);
    child.stderr.on('data', listen);
    child.on('error', reject).on('exit', () => reject(new Error(`${program} exited:\n${output}`)));
  });
}

export async function kill(child: ChildProcess, signal: NodeJS.Signals = 'SIGKILL') {
  if (child.kill(signal)) await once(child, 'exit');
}
