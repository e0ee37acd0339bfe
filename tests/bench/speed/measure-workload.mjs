// Usage: measure-workload.mjs workload candidate. Prints one sample as JSON.
import { SCALING, WORKLOADS } from './workloads.mjs';

const [workload, candidate] = process.argv.slice(2);
const sample = await { ...WORKLOADS, ...SCALING }[workload][candidate]();
// JSON encodes NaN as null, which a table would show as 0.
for (const [unit, value] of Object.entries(sample))
  if (!Number.isFinite(value)) throw new Error(`"${workload}" measured ${value} ${unit} for ${candidate}.`);
console.log(JSON.stringify(sample));
process.exit();
