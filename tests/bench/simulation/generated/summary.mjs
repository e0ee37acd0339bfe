// Compares one candidate with plain back-off over many generated scenarios.
import { mean } from '../../report.mjs';
import { PLAIN } from '../candidates.mjs';

/** A scenario is harmed only if the loss in callers served exceeds all of these. */
const HARM_THRESHOLDS = { points: 1, callers: 2, standardDeviations: 2.25 };

/** Times are compared only where the shares served are closer than this, in points: dropping callers is quick. */
const COMPARABLE_POINTS = 2;

/** These keep a figure near zero from making a large ratio of a small difference. */
const OFFSETS = { failed: 10, meanTime: 0.05 };

function isHarm({ plain, result }) {
  const pointsLost = plain.served - result.served;
  const callersLost = (pointsLost / 100) * plain.callers;
  const fraction = result.served / 100;
  // Of the difference between two binomial counts.
  const standardDeviation = Math.sqrt(2 * plain.callers * fraction * (1 - fraction));
  return (
    pointsLost > HARM_THRESHOLDS.points &&
    callersLost > HARM_THRESHOLDS.callers &&
    callersLost > HARM_THRESHOLDS.standardDeviations * standardDeviation
  );
}

/** A scenario is slowed if its mean time exceeds both of these, and no more callers are served. */
const SLOWDOWN_THRESHOLDS = { factor: 5, seconds: 10 };

const isSlowdown = ({ plain, result }) =>
  result.served < plain.served + COMPARABLE_POINTS &&
  result.meanTime > SLOWDOWN_THRESHOLDS.seconds &&
  result.meanTime > SLOWDOWN_THRESHOLDS.factor * plain.meanTime;

const hasComparableTimes = ({ plain, result }) =>
  Math.abs(plain.served - result.served) < COMPARABLE_POINTS && plain.meanTime > 0;

function getGeometricMeanRatio(pairs, metric) {
  const getLogarithm = (result) => Math.log(result[metric] + OFFSETS[metric]);
  return Math.exp(mean(pairs.map(({ plain, result }) => getLogarithm(result) - getLogarithm(plain))));
}

/** `sample` is what `measureGenerated` returned, with plain back-off among its candidates. */
export function summarise(sample, name) {
  const pairs = sample.map(({ number, results }) => ({
    number,
    plain: results[PLAIN],
    result: results[name],
  }));
  const harms = pairs.filter(isHarm);
  const slowdowns = pairs.filter(isSlowdown);
  const healthyRejections = pairs.filter(({ result }) => result.rejectedHealthyCalls > 0);
  return {
    harms,
    slowdowns,
    healthyRejections,
    harmed: harms.length,
    slowed: slowdowns.length,
    served: mean(pairs.map(({ result }) => result.served)),
    failedRatio: getGeometricMeanRatio(pairs, 'failed'),
    timeRatio: getGeometricMeanRatio(pairs.filter(hasComparableTimes), 'meanTime'),
  };
}

/** Returns the names of a summary's metrics that are beyond their limit. No healthy call may ever be rejected. */
export function getSummaryMisses(summary, limits) {
  const isWithinLimit = {
    'scenarios harmed': summary.harmed <= limits.harmed,
    'healthy calls rejected': summary.healthyRejections.length === 0,
    'percentage served': summary.served >= limits.served,
    'failed calls': summary.failedRatio <= limits.failedRatio,
    time: summary.timeRatio <= limits.timeRatio,
  };
  return Object.keys(isWithinLimit).filter((metric) => !isWithinLimit[metric]);
}
