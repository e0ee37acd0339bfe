import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { options } from '../support/compiler.js';
import { node } from '../support/subprocess.js';
import { isVitestSnippet, pages, snippets } from './pages.js';

test("the README's first snippet runs as pasted", async () => {
  const [, code] = snippets[0]!;
  const use = `let calls = 0; withRetries(async () => (++calls < 3 ? Promise.reject() : calls)).then(console.log);`;
  const { stdout } = await node(['--input-type=module-typescript', '--eval', code + use], {
    env: { ...process.env, NO_COLOR: '1' },
  });
  expect(stdout).toBe('3\n');
});

test('every link leads to a file, and to a heading in it', () => {
  const getAnchors = (text: string) =>
    [...text.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title!
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...pages].flatMap(([page, text]) =>
    [...text.matchAll(/\]\(([^)#]*)#?([^)]*)\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        return anchor ? !getAnchors(pages.get(target) ?? '').includes(anchor) : !existsSync(target);
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

const jestSnippets = snippets.filter(([, code]) => /^test\(/m.test(code) && !isVitestSnippet(code));

describe.each(jestSnippets)('the recipe %s', (_path, code) => {
  const { outputText } = ts.transpileModule(code, {
    compilerOptions: { ...options, module: ts.ModuleKind.CommonJS },
  });
  new Function('require', 'exports', 'jest', outputText)(require, {}, jest);
});
