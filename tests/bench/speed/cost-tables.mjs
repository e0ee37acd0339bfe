// Measures the CPU time and heap of the workloads, and the size of the bundles. Each sample runs in its own process.
import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { bundleSize } from '../../package/bundle-size.cjs';
import { percentile, formatInteger } from '../report.mjs';
import { BUNDLES, PUBLISHED, TARGETS } from './targets.mjs';
import { SCALING, WORKLOADS } from './workloads.mjs';
import { formatTable, writeSection } from '../write-section.mjs';

const WORKLOAD_SCRIPT = fileURLToPath(new URL('measure-workload.mjs', import.meta.url));
const ROUNDS = 5;
const SCALING_ROUNDS = 3;

function runSample(workload, candidate) {
  const flags = ['--expose-gc', '--max-old-space-size=8192'];
  return JSON.parse(execFileSync(process.execPath, [...flags, WORKLOAD_SCRIPT, workload, candidate]));
}

/** Yields a row for each workload and unit: the median of each candidate, over interleaved rounds. */
function* measureWorkloads(workloads, rounds, isSelected) {
  for (const workload of Object.keys(workloads)) {
    const candidates = Object.keys(workloads[workload]).filter((name) => isSelected(workload, name));
    if (candidates.length === 0) continue;
    const samples = Array.from({ length: rounds }, () => candidates.map((name) => runSample(workload, name)));
    for (const unit in samples[0][0]) {
      const getMedian = (index) =>
        percentile(
          samples.map((round) => round[index][unit]),
          0.5,
        );
      const values = Object.fromEntries(candidates.map((name, index) => [name, getMedian(index)]));
      yield { label: `${workload}, ${unit}`, values };
    }
  }
}

function formatComparisonRow({ label, values: { ours, bare, ...peers } }) {
  const ranked = Object.entries(peers).sort(([, a], [, b]) => a - b);
  const list = ranked.map(([name, value]) => {
    const cell = `${name} ${formatInteger(value)} (${(ours / value).toFixed(2)})`;
    return value < ours ? `**${cell}**` : cell;
  });
  return [label, formatInteger(ours), bare ? formatInteger(bare) : '', list.join('; ')];
}

const PEERS = ['cockatiel', 'p-retry', 'es-toolkit'];

function formatRatioRow({ label, values }) {
  return [
    label,
    formatInteger(values.ours),
    ...PEERS.map((peer) => (values[peer] ? (values.ours / values[peer]).toFixed(2) : '')),
  ];
}

function formatTargetRows({ label, values }) {
  if (!TARGETS[label]) return [];
  const { peer, limit } = TARGETS[label];
  const ratio = (values.ours / values[peer]).toFixed(2);
  return [[label, peer, ratio, limit.toFixed(2), Number(ratio) <= limit ? 'met' : '**missed**']];
}

function printCosts(costs) {
  const comparisons = costs.map(formatComparisonRow);
  console.log(formatTable(['workload', 'ours', 'bare', 'peers (ours ÷ theirs)'], comparisons), '\n');
  const targets = costs.flatMap(formatTargetRows);
  console.log(formatTable(['workload', 'against', 'ours ÷ theirs', 'target', ''], targets), '\n');
}

/** A label is a workload's name followed by a unit. */
const isPublished = (workload) => PUBLISHED.some((label) => label.replace(/, \w+$/, '') === workload);

/** Measures only the workloads and the peers that the docs show. */
export function writeCosts() {
  const isSelected = (workload, name) => isPublished(workload) && ['ours', ...PEERS].includes(name);
  const costs = [...measureWorkloads(WORKLOADS, ROUNDS, isSelected)];
  printCosts(costs);
  const rows = costs.filter(({ label }) => PUBLISHED.includes(label)).map(formatRatioRow);
  writeSection(
    'machine',
    `Measured on Node ${process.versions.node}, with ${cpus().length} cores of an ${cpus()[0].model}.`,
  );
  writeSection('cost', formatTable(['workload', 'ours', ...PEERS.map((peer) => `÷ ${peer}`)], rows));
}

/** Prints every candidate of the workloads whose names match the regular expression `pattern`. */
export function printMatchingCosts(pattern) {
  const costs = [...measureWorkloads(WORKLOADS, ROUNDS, (workload) => workload.match(pattern))];
  if (costs.length === 0) throw new Error(`"${pattern}" is no section, and matches no workload`);
  printCosts(costs);
}

export function printScaling() {
  const rows = [...measureWorkloads(SCALING, SCALING_ROUNDS, () => true)].map(({ label, values }) => [
    label,
    ...Object.values(values).map(formatInteger),
  ]);
  console.log(formatTable(['runs', ...Object.keys(SCALING['1,000'])], rows));
}

export function writeSizes() {
  const rows = BUNDLES.map(({ label, names, from }) => [
    label,
    formatInteger(bundleSize(names, from, import.meta.dirname)),
  ]);
  writeSection('size', formatTable(['import', 'bytes'], rows));
}
