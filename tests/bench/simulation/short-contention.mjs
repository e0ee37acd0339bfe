// Prints, as JSON, a short run of each jitter that AWS's simulator has, beside that simulator's result.
import { JITTERS, measureMeanContention } from './contention.mjs';

const results = {};
for (const [name, { strategy, aws }] of Object.entries(JITTERS)) {
  if (aws) results[name] = { ours: await measureMeanContention(strategy, 15), aws };
}
console.log(JSON.stringify(results));
