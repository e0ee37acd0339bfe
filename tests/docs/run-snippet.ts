import ts from 'typescript';
import { snippets } from './pages.js';

const AsyncFunction = (async () => {}).constructor as FunctionConstructor;

/** Returns the code of the first snippet in the docs that contains `marker`. */
export function findSnippet(marker: string) {
  return snippets.find(([, code]) => code.includes(marker))![1];
}

/** Runs `code` with `variables` in scope as the reader's own code, and returns the value of `resultName`. */
export function runSnippet(code: string, resultName: string, variables: Record<string, unknown>) {
  const { outputText } = ts.transpileModule(code, {
    compilerOptions: { target: ts.ScriptTarget.ES2025, module: ts.ModuleKind.CommonJS },
  });
  const scope = { require, exports: {}, ...variables };
  const run = new AsyncFunction(...Object.keys(scope), `${outputText}; return ${resultName};`);
  return run(...Object.values(scope));
}
