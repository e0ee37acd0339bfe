import { AREAS, reportOf } from './areas.mjs';

const area = process.env.MUTATION_AREA;
// For all-unit-tests.ts, in the workers.
process.env.MUTATION_TESTS = AREAS[area].tests.join();
// Each mutant that survives would otherwise play all the drawn programs.
process.env.PROGRAMS = '30';

export default {
  testRunner: 'jest',
  jest: { configFile: 'tests/mutation/jest.config.ts', enableFindRelatedTests: false },
  ignorePatterns: ['tests/extras', 'tests/node_modules', 'dist'],
  mutate: AREAS[area].source,
  // Only what has changed since the last run is tried again. Delete reports/ to start afresh.
  incremental: true,
  incrementalFile: `reports/mutation/${area}.incremental.json`,
  concurrency: 2,
  timeoutMS: 3_000,
  testRunnerNodeArgs: [
    '--experimental-vm-modules',
    '--disable-warning=ExperimentalWarning',
    // Loading the tests for each mutant makes much short-lived garbage.
    '--max-semi-space-size=64',
  ],
  // Jest keeps some memory from each run.
  maxTestRunnerReuse: 150,
  reporters: ['progress-append-only', 'clear-text', 'json'],
  clearTextReporter: { logTests: false, reportTests: false },
  jsonReporter: { fileName: reportOf(area) },
};
