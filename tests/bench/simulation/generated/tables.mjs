// The Markdown of the generated scenarios' tables. A sample is what `measureGenerated` returned.
import { formatInteger } from '../../report.mjs';
import { formatTable } from '../../write-section.mjs';
import { PLAIN } from '../candidates.mjs';
import { formatPercent, formatRatio } from '../format.mjs';
import { summarise } from './summary.mjs';

const COLUMNS = ['harmed', 'slowed', 'served', 'failed calls ÷ plain', 'time ÷ plain'];

function formatCells(sample, name) {
  const { harmed, slowed, served, failedRatio, timeRatio } = summarise(sample, name);
  return [harmed, slowed, formatPercent(served), formatRatio(failedRatio), formatRatio(timeRatio)];
}

const formatRange = (sample) =>
  `${formatInteger(sample[0].number)} to ${formatInteger(sample.at(-1).number)}`;

/** Each of the `entries` has its `label` and `rangeName`, a `sample`, and the `candidate` to summarise in it. */
export function formatGeneratedTable(entries) {
  const rows = entries.map(({ label, rangeName, sample, candidate }) => [
    label,
    rangeName,
    formatInteger(sample.length),
    ...formatCells(sample, candidate),
    formatPercent(summarise(sample, PLAIN).served),
  ]);
  const rejectionCounts = entries
    .filter(({ mode }) => mode === 'mixed')
    .map(({ rangeName, sample, candidate }) => {
      const { healthyRejections } = summarise(sample, candidate);
      return `${healthyRejections.length} of the ${rangeName} scenarios`;
    });
  return [
    formatTable(['mode', 'range', 'scenarios', ...COLUMNS, 'served by plain'], rows),
    `In the \`mixed\` mode, a call to the healthy endpoint was rejected in ${rejectionCounts.join(' and ')}.`,
  ].join('\n\n');
}

export function formatGeneratedPeersTable(sample) {
  const rows = Object.keys(sample[0].results).map((name) => [name, ...formatCells(sample, name)]);
  return formatTable([`scenarios ${formatRange(sample)}`, ...COLUMNS], rows);
}
