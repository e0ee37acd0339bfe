/**
 * Each area's source, and the unit tests that must kill its mutants, the quickest first.
 * Nearly every test passes through the loop, so running them all for each mutant would take hours.
 */
export const AREAS = {
  strategies: {
    source: ['src/{strategies,jitter,validation}/*.ts'],
    tests: [
      'validation/',
      'jitter/',
      'failure/errors',
      'config/',
      'http/',
      'strategies/',
      'loop/retry-after',
      'budget/retry-budget',
    ],
  },
  failure: {
    source: ['src/failure/*.ts'],
    tests: [
      'failure/',
      'adapters/',
      'http/',
      'loop/nested',
      'loop/filters',
      'loop/aborts',
      'budget/sample-outcome',
      'runner/one-shot',
      'runner/waiting',
    ],
  },
  loop: {
    source: ['src/{loop,runner,stream,rxjs,cancellation,time,util}/*.ts'],
    tests: [
      // First, as the files share `boom`, and this one would see the marks that the others leave on it.
      'adapters/bullmq',
      'runner/',
      'loop/',
      'stream/',
      'rxjs/',
      'cancellation/',
      'time/',
      'util/',
      'validation/',
      'failure/give-ups',
      'failure/response-body',
      'http/',
      'strategies/back-off',
      'budget/configured-limits',
      'budget/nested-limits',
      'budget/weights',
      'budget/cooldown',
      'budget/deadline-estimator',
    ],
  },
  budget: { source: ['src/budget/**/*.ts'], tests: ['budget/'] },
};

export const reportOf = (area) => `reports/mutation/${area}.json`;
