import { readFileSync } from 'node:fs';
import { formatInteger } from '../bench/report.mjs';
import { formatTable } from '../bench/write-section.mjs';
import { AREAS, reportOf } from './areas.mjs';

const LEAST_PERCENT = 95;

function mutantsOf(area) {
  const { files } = JSON.parse(readFileSync(reportOf(area), 'utf8'));
  return Object.values(files).flatMap((file) => file.mutants);
}

function scoreOf(mutants) {
  const count = (...statuses) => mutants.filter(({ status }) => statuses.includes(status)).length;
  const detected = count('Killed', 'Timeout');
  const scored = detected + count('Survived', 'NoCoverage');
  return { detected, scored, percent: (100 * detected) / scored };
}

function row(label, { detected, scored, percent }) {
  return [label, formatInteger(scored), formatInteger(detected), `${percent.toFixed(1)}%`];
}

const areas = Object.keys(AREAS);
const total = scoreOf(areas.flatMap(mutantsOf));
const rows = [...areas.map((area) => row(area, scoreOf(mutantsOf(area)))), row('all', total)];
console.log(formatTable(['area', 'mutants', 'detected', 'share'], rows));

console.log(
  `The unit tests detect ${total.percent.toFixed(1)}% of the mutants, and must detect ${LEAST_PERCENT}%.`,
);
if (total.percent < LEAST_PERCENT) process.exitCode = 1;
