import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT, run } from './subprocess.js';

export const INSTALL_TIME = 300_000;

const folders: string[] = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true })), INSTALL_TIME);

/** A folder outside the checkout, removed after the file's tests. */
export function scratchFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'backoff-consumer-')));
  return folders.at(-1)!;
}

/** A git repository of the working tree. Packing there leaves the checkout's build alone. */
export async function snapshot() {
  const cwd = scratchFolder();
  const { stdout } = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  const files = stdout.split('\0').filter((file) => file && existsSync(join(ROOT, file)));
  for (const file of files) cpSync(join(ROOT, file), join(cwd, file));
  const identity = [
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.invalid',
    '-c',
    'commit.gpgsign=false',
  ];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Snapshot']])
    await run('git', args, { cwd });
  return cwd;
}

/** The tarball that `npm pack` makes of the working tree. */
export async function pack() {
  const cwd = await snapshot();
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  const { stdout } = await run('npm', ['pack', '--silent'], { cwd });
  return join(cwd, stdout.trim().split('\n').at(-1)!);
}

/** A new project with the files of `fixtures`, and these packages installed. */
export async function createConsumer(fixtures: string, ...packages: string[]) {
  const cwd = scratchFolder();
  cpSync(fixtures, cwd, { recursive: true });
  writeFileSync(join(cwd, 'package.json'), '{}');
  await run('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', ...packages], { cwd });
  return cwd;
}

export const versionIn = (folder: string, name: string): string =>
  JSON.parse(readFileSync(join(folder, 'node_modules', name, 'package.json'), 'utf8')).version;
