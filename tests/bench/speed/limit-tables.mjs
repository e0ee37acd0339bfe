// Measures configured limits in real time, beside p-retry with p-queue, Bottleneck and p-throttle, and then the cost of a
// long queue. Each sample runs in a process of its own.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { percentile, formatInteger } from '../report.mjs';
import { CANDIDATES, LIMIT_WORKLOADS } from './limiters.mjs';
import { formatTable, writeSection } from '../write-section.mjs';

const [LIMIT_SCRIPT, QUEUE_SCRIPT] = ['limit-figure', 'measure-queue'].map((name) =>
  fileURLToPath(new URL(`${name}.mjs`, import.meta.url)),
);
/** A sample that takes longer is killed, and reported as over the timeout. */
const TIMEOUT_MS = 10_000;
const ROUNDS = 3;

const runScript = (args, options) => JSON.parse(execFileSync(process.execPath, args, options));
const isForDocs = (candidate) => !candidate.includes('through');

function runSample(workload, candidate) {
  try {
    return runScript([LIMIT_SCRIPT, workload, candidate], { timeout: TIMEOUT_MS });
  } catch (error) {
    if (error.code !== 'ETIMEDOUT') throw error;
  }
}

function measureCell(workload, candidate) {
  const { rounds = ROUNDS, minSeconds } = LIMIT_WORKLOADS[workload];
  const first = runSample(workload, candidate);
  if (first === null) return '';
  if (!first) return `over ${TIMEOUT_MS / 1000} s`;
  const length = isForDocs(candidate) ? rounds - 1 : 0;
  const samples = [first, ...Array.from({ length }, () => runSample(workload, candidate) ?? first)];
  const getMedian = (name) =>
    percentile(
      samples.map((each) => each[name]),
      0.5,
    );
  const [throttled, lost, seconds] = [
    formatInteger(getMedian('throttled')),
    getMedian('lost'),
    getMedian('seconds'),
  ];
  if (minSeconds) return `${throttled} / ${formatInteger(lost)} lost / ${(seconds / minSeconds).toFixed(2)}×`;
  const cell = `${throttled} / ${seconds.toFixed(2)} s / ${getMedian('cpu').toFixed(1)} µs`;
  return lost ? `${cell} / ${formatInteger(lost)} lost` : cell;
}

function measureQueue(length, option) {
  const { cpu, bytes } = runScript([
    '--expose-gc',
    '--max-old-space-size=4096',
    QUEUE_SCRIPT,
    length,
    option,
  ]);
  return `${cpu.toFixed(1)} µs / ${formatInteger(bytes)} bytes`;
}

function formatLimitsTable(candidates) {
  const workloads = Object.keys(LIMIT_WORKLOADS);
  const rows = candidates.map((name) => [name, ...workloads.map((workload) => measureCell(workload, name))]);
  return formatTable(['', ...workloads], rows);
}

export function writeLimits() {
  writeSection('limits', formatLimitsTable(Object.keys(CANDIDATES).filter(isForDocs)));
}

/** Prints the same batches for a budget that is created through config and through Nest. */
export function printAdapterLimits() {
  console.log(formatLimitsTable(Object.keys(CANDIDATES).filter((name) => !isForDocs(name))));
}

export function printQueueCosts() {
  const rows = [1e3, 1e6].map((length) => [
    formatInteger(length),
    measureQueue(length, 'maxRate'),
    measureQueue(length, 'maxWeight'),
  ]);
  console.log(formatTable(['queued runs', 'without weights', 'with weights'], rows));
}
