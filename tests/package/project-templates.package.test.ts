// The tarball in new projects, with the settings that `tsc --init` and `nest new` generate.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isVitestSnippet, snippets } from '../docs/pages.js';
import { createConsumer, INSTALL_TIME, pack } from '../support/consumer.js';
import { reply, startServer } from '../support/http-server.cjs';
import { node, ROOT, TSC } from '../support/subprocess.js';

const { exports: exportMap } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const ENTRY_POINTS = Object.keys(exportMap)
  .filter((subpath) => subpath !== './package.json')
  .map((subpath) => (subpath === '.' ? 'core' : basename(subpath)));

let tarball: string;
beforeAll(async () => (tarball = await pack()), INSTALL_TIME);

async function createModuleProject(fixtureName: string, ...packages: string[]) {
  const cwd = await createConsumer(join(__dirname, fixtureName), tarball, ...packages);
  const manifestPath = join(cwd, 'package.json');
  writeFileSync(
    manifestPath,
    JSON.stringify({ ...JSON.parse(readFileSync(manifestPath, 'utf8')), type: 'module' }),
  );
  return cwd;
}

describe('with the settings of tsc --init', () => {
  let cwd: string;
  beforeAll(async () => {
    cwd = await createModuleProject(
      'tsc-init-consumer',
      '@nestjs/common@12',
      '@opentelemetry/api@1',
      'rxjs@7',
    );
    await node([TSC, '--init'], { cwd });
  }, INSTALL_TIME);

  /** One program for each file, as an import in another file would make more types nameable. */
  async function compileFile(path: string) {
    writeFileSync(join(cwd, 'single.json'), JSON.stringify({ extends: './tsconfig.json', files: [path] }));
    await node([TSC, '--project', 'single.json'], { cwd });
  }

  async function evaluateInMain(expression: string) {
    await compileFile('main.ts');
    const script = `import * as main from './main.js'; console.log(await main.${expression});`;
    return (await node(['--input-type=module', '--eval', script], { cwd, timeout: 30_000 })).stdout;
  }

  test('fetch(url, { signal }) compiles and is retried', async () => {
    const server = await startServer([reply.status(503), reply.ok]);
    expect(await evaluateInMain(`fetchText('${server.url}')`).finally(server.stop)).toBe('ok\n');
    expect(server.requests).toHaveLength(2);
  });

  test('`using` closes a runner', async () => {
    expect(await evaluateInMain('startRunAndDispose()')).toBe('Ended at attempt 1\n');
  });

  test.each(ENTRY_POINTS)(
    'the values of the entry point %s can be exported with declarations',
    async (name) => {
      await compileFile(`exports/${name}.ts`);
      const declarations = readFileSync(join(cwd, `exports/${name}.d.ts`), 'utf8');
      expect(declarations).toContain('export declare const');
      expect(declarations).not.toMatch(/: any\b|node_modules/);
    },
  );
});

describe('with the settings of nest new', () => {
  let cwd: string;
  beforeAll(async () => {
    const nest = ['common', 'core', 'testing'].map((name) => `@nestjs/${name}@12`);
    const others = ['reflect-metadata@0.2', 'rxjs@7', '@types/node@24', 'vite@8', 'vitest@5'];
    cwd = await createModuleProject('nest-new-consumer', ...nest, ...others);
  }, INSTALL_TIME);

  test('TypeScript 6 compiles the project', async () => {
    const { stdout } = await node([join(ROOT, 'node_modules/typescript/bin/tsc6')], { cwd });
    expect(stdout).toBe('');
  });

  async function runVitest(pathFilter: string) {
    const flags = ['--reporter=json', '--outputFile=report.json'];
    await node(['node_modules/vitest/vitest.mjs', 'run', ...flags, pathFilter], { cwd });
    return JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8'));
  }

  test('its tests pass under Vitest', async () => {
    expect(await runVitest('src/')).toMatchObject({ numTotalTests: 3, numPassedTests: 3 });
  });

  test("the manual's Vitest snippets pass", async () => {
    const sources = snippets.map(([, code]) => code).filter(isVitestSnippet);
    sources.forEach((code, index) => writeFileSync(join(cwd, `snippet-${index}.spec.ts`), code));
    expect(await runVitest('snippet-')).toMatchObject({
      success: true,
      numFailedTests: 0,
      numPendingTests: 0,
    });
  });
});
