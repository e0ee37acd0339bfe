import { join } from 'node:path';
import ts from 'typescript';
import { ROOT } from './subprocess.js';

const { config } = ts.readConfigFile(join(ROOT, 'tsconfig.json'), ts.sys.readFile);
export const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT);

/** Type-checks files against the built package. `virtual` maps further paths to their text. */
export function compile(
  files: string[],
  virtual: Record<string, string> = {},
  overrides: ts.CompilerOptions = {},
) {
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => virtual[path] ?? ts.sys.readFile(path);
  const program = ts.createProgram([...files, ...Object.keys(virtual)], { ...options, ...overrides }, host);
  return { program, errors: () => ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host) };
}
