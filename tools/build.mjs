// Every runtime loads the CommonJS build, so there is one copy of each class. The ESM build is for bundlers.
import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';

const COMPILER = 'node_modules/@typescript/native/bin/tsc';
const compileSource = (...flags) =>
  execFileSync(process.execPath, [COMPILER, '-p', 'src', ...flags], { stdio: 'inherit' });

rmSync('dist', { recursive: true, force: true });
compileSource(
  '--outDir',
  'dist/cjs',
  '--module',
  'commonjs',
  '--moduleResolution',
  'bundler',
  '--declaration',
);
compileSource('--outDir', 'dist/esm', '--noCheck');
writeFileSync('dist/cjs/package.json', JSON.stringify({ type: 'commonjs', sideEffects: false }));
