// Usage: npm run simulate:check [-- scenario names, substrings of them, or keys of `SAMPLES` or `BATCH_LIMITS`].
// Exits with code 1 if a metric of the budget is beyond its limit.
import { BATCH_LIMITS, getBatchMisses } from './simulation/batch/limits.mjs';
import { measureBatches } from './simulation/batch/measure.mjs';
import { formatBatchResult } from './simulation/batch/tables.mjs';
import { createBudgetClient } from './simulation/clients.mjs';
import { BUDGET, PLAIN } from './simulation/candidates.mjs';
import { describeFinding, describeSummary } from './simulation/generated/describe.mjs';
import { selectMode } from './simulation/generated/modes.mjs';
import { measureGenerated } from './simulation/generated/measure.mjs';
import { summarise, getSummaryMisses } from './simulation/generated/summary.mjs';
import { formatResult } from './simulation/format.mjs';
import { resolveLimits, getMisses } from './simulation/limits.mjs';
import { measureScenario } from './simulation/run-scenario.mjs';
import { SCENARIOS } from './simulation/scenarios.mjs';

/** The ranges of generated scenarios to check. A mode runs only the scenarios of its range that it applies to. */
const SAMPLES = {
  generated: {
    range: { first: 1, count: 300 },
    limits: { harmed: 3, served: 87.5, failedRatio: 0.56, timeRatio: 1.15 },
  },
  signal: {
    range: selectMode({ first: 1, count: 200 }, 'signal'),
    limits: { harmed: 2, served: 78.5, failedRatio: 0.69, timeRatio: 1.2 },
  },
  shutdown: {
    range: selectMode({ first: 1, count: 80 }, 'shutdown'),
    limits: { harmed: 1, served: 90.5, failedRatio: 0.56, timeRatio: 1.2 },
  },
  cancel: {
    range: selectMode({ first: 1, count: 80 }, 'cancel'),
    limits: { harmed: 1, served: 89, failedRatio: 0.7, timeRatio: 1.2 },
  },
  mixed: {
    range: selectMode({ first: 1, count: 150 }, 'mixed'),
    limits: { harmed: 2, served: 86, failedRatio: 0.62, timeRatio: 1.2 },
  },
  fanout: {
    range: selectMode({ first: 1, count: 60 }, 'fanout'),
    limits: { harmed: 1, served: 82.5, failedRatio: 0.56, timeRatio: 1.2 },
  },
};

function findScenarioNames(part) {
  const names = part in SCENARIOS ? [part] : Object.keys(SCENARIOS).filter((name) => name.includes(part));
  if (names.length === 0) throw new Error(`No scenario has "${part}" in its name`);
  return names;
}

const printRow = (...cells) =>
  console.log(
    cells
      .map((cell) => cell.padEnd(36))
      .join('')
      .trimEnd(),
  );

const formatMisses = (misses) => (misses.length > 0 ? `MISSED: ${misses.join(', ')}` : '');

async function checkNamed(names) {
  let passedCount = 0;
  printRow('scenario', 'failed calls / p99 / served', 'limits');
  for (const name of names) {
    const limits = await resolveLimits(SCENARIOS[name]);
    const result = await measureScenario(SCENARIOS[name].scenario, createBudgetClient);
    const misses = getMisses(result, limits);
    if (misses.length === 0) passedCount++;
    printRow(name, formatResult(result), formatResult(limits), formatMisses(misses));
  }
  console.log(`${passedCount} of ${names.length} scenarios pass`);
  if (passedCount < names.length) process.exitCode = 1;
}

async function checkGenerated({ range, limits }) {
  const sample = await measureGenerated(range, [BUDGET, PLAIN]);
  const summary = summarise(sample, BUDGET);
  const misses = getSummaryMisses(summary, limits);
  const findings = {
    Harmed: summary.harms,
    Slowed: summary.slowdowns,
    'A healthy call was rejected': summary.healthyRejections,
  };
  for (const [finding, pairs] of Object.entries(findings)) {
    for (const pair of pairs) console.log(describeFinding(finding, pair));
  }
  console.log(
    `${sample.length} generated scenarios, ${range.mode ?? 'default'}: ${describeSummary(summary)}, slowed ${summary.slowed}`,
  );
  console.log(`limits: ${describeSummary(limits)}`);
  console.log(formatMisses(misses) || 'The generated scenarios pass');
  if (misses.length > 0) process.exitCode = 1;
}

async function checkBatches({ candidate, getLimits }) {
  console.log(`Rate-limited batches: ${candidate}`);
  printRow('server, processes', 'lost / 429s / time ÷ minimum', 'limits');
  for (const { batch, results } of await measureBatches([candidate])) {
    const [result, limits] = [results[candidate], getLimits(batch)];
    const misses = getBatchMisses(result, limits);
    printRow(batch.name, formatBatchResult(result), formatBatchResult(limits), formatMisses(misses));
    if (misses.length > 0) process.exitCode = 1;
  }
}

const args = process.argv.slice(2);
const parts = args.length > 0 ? args : [SCENARIOS, SAMPLES, BATCH_LIMITS].flatMap(Object.keys);
const names = parts.filter((part) => !(part in SAMPLES || part in BATCH_LIMITS)).flatMap(findScenarioNames);

if (names.length > 0) await checkNamed(names);
for (const part of parts) {
  if (part in SAMPLES) await checkGenerated(SAMPLES[part]);
  if (part in BATCH_LIMITS) await checkBatches(BATCH_LIMITS[part]);
}
