import type { Config } from 'jest';

const base: Config = {
  // The tests run as CommonJS, which has the `jest` global and `isolateModules`.
  transform: { '\\.ts$': ['ts-jest', { tsconfig: '<rootDir>/tests/tsconfig.json' }] },
  moduleNameMapper: { '^(\\..*)\\.js$': '$1' },
  roots: ['<rootDir>/src', '<rootDir>/tests'],
  restoreMocks: true,
};

/** The suite of a test is in its file name: `x.test.ts` is a unit test, `x.services.test.ts` needs servers. */
const suite = (name: string): Config => ({
  ...base,
  displayName: name,
  testRegex: `\\.${name}\\.test\\.ts$`,
});

export const unit: Config = { ...base, displayName: 'unit', testRegex: '/[^./]+\\.test\\.ts$' };

export default {
  projects: [
    unit,
    suite('integration'),
    suite('clients'),
    suite('package'),
    suite('services'),
    suite('runtimes'),
    suite('soak'),
  ],
  testTimeout: 60_000,
} satisfies Config;
