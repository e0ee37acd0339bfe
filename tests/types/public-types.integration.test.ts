import { join } from 'node:path';
import ts from 'typescript';
import { exports as entryPoints } from '../../package.json';
import { compile } from '../support/compiler.js';
import { ROOT } from '../support/subprocess.js';

test.each([[['lib.es2022.d.ts']], [['lib.es2022.d.ts', 'lib.dom.d.ts']]])(
  'types are inferred, with %j',
  (lib) => {
    expect(compile([join(__dirname, 'inference.mts')], {}, { lib, types: ['node'] }).errors()).toBe('');
  },
);

describe('the declarations', () => {
  const entries = Object.values(entryPoints).flatMap((entry) =>
    typeof entry === 'string' ? [] : join(ROOT, entry.types),
  );
  const { program, errors } = compile(entries, {}, { skipLibCheck: false, types: ['node'] });

  test('compile by themselves', () => {
    expect(errors()).toBe('');
  });

  test('have a doc comment on every export', () => {
    const checker = program.getTypeChecker();
    const exported = entries.flatMap((entry) =>
      checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)!)!),
    );
    const bare = exported.filter(
      (symbol) => !checker.getAliasedSymbol(symbol).getDocumentationComment(checker).length,
    );
    expect(exported.length).toBeGreaterThan(60);
    expect(bare.map(({ name }) => name)).toEqual([]);
  });

  test('hold no any', () => {
    const hasAny = (node: ts.Node): boolean =>
      node.kind === ts.SyntaxKind.AnyKeyword || !!node.forEachChild(hasAny);
    const ours = program.getSourceFiles().filter(({ fileName }) => fileName.startsWith(join(ROOT, 'dist')));
    expect(ours.length).toBeGreaterThan(30);
    expect(ours.filter(hasAny).map(({ fileName }) => fileName)).toEqual([]);
  });
});
