// Usage: npm run simulate [-- keys of `SECTIONS`]. Runs the library and its peers in virtual time. Each section is
// independent, and writes its part of the docs when it finishes. The default is every section that the docs show.
import { formatInteger } from './report.mjs';
import { BATCH_CANDIDATES } from './simulation/batch/candidates.mjs';
import { measureBatches } from './simulation/batch/measure.mjs';
import { formatBatchSection, formatHeadline } from './simulation/batch/tables.mjs';
import { BUDGET, PLAIN } from './simulation/candidates.mjs';
import { writeJitterChart } from './simulation/charts/jitter.mjs';
import { CHARTED_SCENARIOS, writeLoadCharts } from './simulation/charts/load.mjs';
import { JITTERS, measureMeanContention } from './simulation/contention.mjs';
import { GENERATED_CANDIDATES } from './simulation/generated/candidates.mjs';
import { CONFIGURED, hasConfigurableLimit } from './simulation/generated/configured-limits.mjs';
import { measureGenerated } from './simulation/generated/measure.mjs';
import { selectMode } from './simulation/generated/modes.mjs';
import { formatGeneratedPeersTable, formatGeneratedTable } from './simulation/generated/tables.mjs';
import { measureNamed } from './simulation/measure-named.mjs';
import { SCENARIOS } from './simulation/scenarios.mjs';
import { NAMED_TABLE_FORMATTERS } from './simulation/tables.mjs';
import { runSections } from './run-sections.mjs';
import { formatTable, writeSection } from './write-section.mjs';

/** The generated scenarios that the budget was tuned on, and a held-out range. */
const RANGES = { tuned: { first: 1, count: 1_000 }, untuned: { first: 10_001, count: 1_000 } };
const PEER_RANGE = { ...RANGES.untuned, count: 300 };

const GENERATED_ROWS = [
  { label: 'default', rangeName: 'tuned' },
  { label: 'default', rangeName: 'untuned' },
  {
    label: 'default, limit configured',
    rangeName: 'untuned',
    candidate: CONFIGURED,
    only: hasConfigurableLimit,
  },
  { mode: 'signal', rangeName: 'untuned' },
  { mode: 'cancel', rangeName: 'tuned' },
  { mode: 'cancel', rangeName: 'untuned' },
  { mode: 'shutdown', rangeName: 'untuned' },
  { mode: 'fanout', rangeName: 'untuned' },
  { mode: 'mixed', rangeName: 'tuned' },
  { mode: 'mixed', rangeName: 'untuned' },
];

const SECTIONS = {
  async batch() {
    const sample = await measureBatches(Object.keys(BATCH_CANDIDATES));
    writeSection('load-batch', formatBatchSection(sample));
    writeSection('load-headline', formatHeadline(sample));
  },

  async generated() {
    const entries = [];
    for (const { mode, label = `\`${mode}\``, rangeName, candidate = BUDGET, only } of GENERATED_ROWS) {
      console.log(`Generated scenarios: ${label}, ${rangeName}`);
      const range = mode ? selectMode(RANGES[rangeName], mode) : { ...RANGES[rangeName], only };
      const sample = await measureGenerated(range, [candidate, PLAIN]);
      entries.push({ mode, label, rangeName, candidate, sample });
    }
    writeSection('load-generated', formatGeneratedTable(entries));
  },

  async peers() {
    const sample = await measureGenerated(PEER_RANGE, Object.keys(GENERATED_CANDIDATES));
    writeSection('load-generated-peers', formatGeneratedPeersTable(sample));
  },

  async charts() {
    writeLoadCharts(await measureNamed(CHARTED_SCENARIOS));
    writeJitterChart();
  },

  async named() {
    const results = await measureNamed(Object.keys(SCENARIOS), { includesSpecializedPeers: true });
    for (const formatResults of NAMED_TABLE_FORMATTERS) console.log(`\n${formatResults(results)}`);
  },

  async contention() {
    const rows = [];
    for (const [name, { strategy, aws }] of Object.entries(JITTERS)) {
      const ours = await measureMeanContention(strategy, 100);
      const formatPair = (metric) => [formatInteger(ours[metric]), aws ? formatInteger(aws[metric]) : ''];
      rows.push([name, ...formatPair('writes'), ...formatPair('time')]);
    }
    console.log(formatTable(['jitter', 'writes', 'AWS', 'time, ms', 'AWS'], rows));
  },
};

const args = process.argv.slice(2);
await runSections(SECTIONS, args.length > 0 ? args : ['batch', 'charts', 'generated', 'peers']);
