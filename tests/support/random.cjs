const { uniformFloat64 } = require('pure-rand/distribution/uniformFloat64');
const { mersenne } = require('pure-rand/generator/mersenne');

/** A repeatable stand-in for `Math.random`. */
exports.seeded = function seeded(seed) {
  const generator = mersenne(seed);
  return () => uniformFloat64(generator);
};
