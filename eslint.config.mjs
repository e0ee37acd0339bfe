import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { createTypeScriptImportResolver } from 'eslint-import-resolver-typescript';
import { importX } from 'eslint-plugin-import-x';
import globals from 'globals';
import ts from 'typescript-eslint';

const ENTRY_POINTS = ['config', 'http', 'nestjs', 'rxjs', 'adapters', 'otel'];

/** The folders of `src/`, from the top down. Imports never point up. */
const LAYERS = [
  [...ENTRY_POINTS, 'index.ts'],
  ['runner'],
  ['stream'],
  ['budget'],
  ['loop'],
  ['failure'],
  ['strategies'],
  ['jitter'],
  ['cancellation'],
  ['time', 'util', 'validation'],
];

const inSource = (names) => names.map((name) => `src/${name}`);

const zones = [
  ...LAYERS.slice(1).map((layer, index) => ({
    target: inSource(layer),
    from: inSource(LAYERS.slice(0, index + 1).flat()),
    message: 'Imports point down the layers.',
  })),
  {
    target: inSource(ENTRY_POINTS),
    from: inSource(['loop', 'stream']),
    except: ['./hooks.ts', './options.ts'],
    message: 'An entry point reaches the loop only through runner/internal.ts.',
  },
];

export default defineConfig(
  { ignores: ['**/dist', 'coverage', 'reports', '.stryker-tmp'] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      // A run rejects with the very value that its task threw, whatever that is.
      '@typescript-eslint/prefer-promise-reject-errors': 'off',
      '@typescript-eslint/only-throw-error': 'off',
      'no-restricted-imports': ['error', { patterns: ['node:*'] }],
    },
  },
  {
    files: ['src/**/*.ts'],
    extends: [importX.flatConfigs.typescript],
    settings: { 'import-x/resolver-next': [createTypeScriptImportResolver()] },
    rules: {
      'import-x/no-cycle': ['error', { includeTypes: true, ignoreExternal: true }],
      'import-x/no-restricted-paths': ['error', { zones }],
    },
  },
  {
    files: ['src/**/*.ts'],
    ignores: ['src/time/**'],
    rules: { 'no-restricted-globals': ['error', 'setTimeout', 'clearTimeout', 'performance'] },
  },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      'no-sequences': ['error', { allowInParentheses: false }],
      'no-restricted-syntax': [
        'error',
        {
          selector: 'CallExpression[callee.name="expect"] > ArrayExpression[elements.length>1]',
          message: 'Assert on each value by itself, or name them in an object.',
        },
      ],
    },
  },
);
