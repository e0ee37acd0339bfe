import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/subprocess.js';

export const listFiles = (directory: string, extension: string) =>
  readdirSync(join(ROOT, directory), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(extension))
    .map((name) => join(ROOT, directory, name));

export const pages = new Map(
  [join(ROOT, 'README.md'), join(ROOT, 'CHANGELOG.md'), ...listFiles('docs', '.md')].map((path) => [
    path,
    readFileSync(path, 'utf8'),
  ]),
);

export const snippets = [...pages].flatMap(([path, text]) =>
  [...text.matchAll(/^```ts\n([^]*?)^```/gm)].map(
    ([, code], index) => [`${path}.${index + 1}.mts`, code!] as const,
  ),
);

/** These snippets run in tests/package/project-templates.package.test.ts. */
export const isVitestSnippet = (code: string) => code.includes("from 'vitest'");
