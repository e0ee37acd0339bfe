import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { compile } from '../support/compiler.js';
import { ROOT } from '../support/subprocess.js';
import { listFiles, snippets } from './pages.js';

/** From under tests/, a file finds the SDKs' types. */
const toTestPath = (path: string) => join(__dirname, relative(ROOT, path));

test('every snippet and every example compiles', () => {
  expect(snippets.length).toBeGreaterThan(20);
  const services = listFiles('examples/services', '.ts');
  const others = listFiles('examples', '.ts').filter((path) => !services.includes(path));
  const withSdks = [...snippets, ...services.map((path) => [path, readFileSync(path, 'utf8')] as const)];
  const virtual = Object.fromEntries(withSdks.map(([path, code]) => [toTestPath(path), code]));
  expect(compile([join(__dirname, 'ambient.d.ts'), ...others], virtual).errors()).toBe('');
});
