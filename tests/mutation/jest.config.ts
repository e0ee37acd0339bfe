import { resolve } from 'node:path';
import { unit } from '../../jest.config.ts';

export default {
  ...unit,
  rootDir: '../..',
  testRegex: 'all-unit-tests\\.ts$',
  testEnvironment: resolve('tests/mutation/environment.cjs'),
  // Many a mutant makes a test hang.
  testTimeout: 1_000,
};
