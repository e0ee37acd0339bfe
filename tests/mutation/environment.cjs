const { TestEnvironment } = require('jest-environment-node');
const { SLOW } = require('./slow.cjs');

/** The outermost `describe` is named after the test's file. */
const fileOf = (block) => (block.parent.parent ? fileOf(block.parent) : block.name);

/** One failed test kills a mutant, so the rest are skipped. Jest's own `bail` works only between files. */
module.exports = class UntilFirstFailure extends TestEnvironment {
  #hasFailed = false;

  constructor(config, context) {
    super(config, context);
    this.global.testNamePattern = config.globalConfig.testNamePattern;
  }

  handleTestEvent({ name, test }) {
    if (name === 'test_start' && SLOW.test(fileOf(test))) test.timeout = 10_000;
    if (name === 'test_done' && test.errors.length > 0) this.#hasFailed = true;
    if (name === 'test_start' && this.#hasFailed) test.mode = 'skip';
  }
};
