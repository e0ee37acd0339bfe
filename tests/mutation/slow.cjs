/** The files with tests that take more than a moment. They come last, and have longer to finish. */
exports.SLOW =
  /interleavings|stopping|curves|parse-retry-after|application-errors|cooldown|budget.(adaptive-limiter|false-positives|guarantees|programs|retry-budget|deadline-estimator|(configured|nested)-limits)\./;
