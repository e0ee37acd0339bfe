// Usage: npm run bench [-- keys of `SECTIONS`, or patterns of workload names]. Each section is independent, and writes
// its part of the docs when it finishes. The default is every section that the docs show. A pattern only prints.
import { runSections } from './run-sections.mjs';
import { printMatchingCosts, printScaling, writeCosts, writeSizes } from './speed/cost-tables.mjs';
import { printAdapterLimits, printQueueCosts, writeLimits } from './speed/limit-tables.mjs';

const SECTIONS = {
  size: writeSizes,
  limits: writeLimits,
  cost: writeCosts,
  adapters: printAdapterLimits,
  queue: printQueueCosts,
  scaling: printScaling,
};

const args = process.argv.slice(2);
const patternSections = Object.fromEntries(
  args.map((pattern) => [pattern, () => printMatchingCosts(pattern)]),
);
await runSections({ ...patternSections, ...SECTIONS }, args.length > 0 ? args : ['size', 'limits', 'cost']);
