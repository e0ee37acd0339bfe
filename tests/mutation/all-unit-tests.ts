// One file, so that each mutant loads the library once. The other suites run the built package, which has no mutants.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { unit } from '../../jest.config.js';
import { SLOW } from './slow.cjs';

/** Names the tests that cover the mutant in hand. Each name begins with that of its file. */
declare const testNamePattern: string | undefined;

const TESTS = join(__dirname, '..');

const selectedNames = testNamePattern?.replaceAll('\\', '');

/** Only the directory that the prefix names is listed, as `tests/` also holds the extras' packages. */
function listUnitTests(prefix: string): string[] {
  const directory = prefix.slice(0, prefix.indexOf('/'));
  return readdirSync(join(TESTS, directory), { recursive: true, encoding: 'utf8' })
    .map((file) => `${directory}/${file}`)
    .filter((file) => file.startsWith(prefix) && file.match(unit.testRegex as string));
}

const files = process.env
  .MUTATION_TESTS!.split(',')
  .flatMap(listUnitTests)
  .filter((file) => selectedNames?.includes(file) ?? true)
  .sort((a, b) => Number(SLOW.test(a)) - Number(SLOW.test(b)));

describe.each(files)('%s', (file) => {
  jest.requireActual(join(TESTS, file));
});
