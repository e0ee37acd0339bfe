import { SCENARIOS } from './scenarios.mjs';
import { runInThreads } from './threads.mjs';

/** Returns `{ candidates, specializedPeers }` for each of the named scenarios. */
export async function measureNamed(names, { includesSpecializedPeers = false } = {}) {
  // The largest batch takes the longest by far, so it must not start last.
  const getSize = (name) => SCENARIOS[name].scenario.batch ?? 0;
  const jobs = names
    .toSorted((a, b) => getSize(b) - getSize(a))
    .map((name) => ({ name, includesSpecializedPeers }));
  const results = await runInThreads(new URL('scenario-worker.mjs', import.meta.url), jobs);
  return Object.fromEntries(jobs.map(({ name }, index) => [name, results[index]]));
}
