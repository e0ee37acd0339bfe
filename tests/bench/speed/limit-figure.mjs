// Usage: limit-figure.mjs workload candidate [more limits, as JSON]. Prints the 429s, the calls lost, the seconds, and the
// microseconds of CPU for each call, or null if the candidate doesn't support the limits.
import { CANDIDATES, LIMIT_WORKLOADS } from './limiters.mjs';

const [workload, candidate, moreLimits = '{}'] = process.argv.slice(2);

async function measureBatch({ calls, weights, limits, hasOpenAiHeaders, createService }) {
  const service = await createService();
  const run = await CANDIDATES[candidate]({ ...limits, ...JSON.parse(moreLimits) }, { hasOpenAiHeaders });
  if (!run) return null;
  const start = weights
    ? (_, index) => run(() => service.call(weights[index]), weights[index])
    : () => run(service.call);

  const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
  const results = await Promise.allSettled(Array.from({ length: calls }, start));
  const { user, system } = process.cpuUsage(cpuBefore);
  return {
    throttled: service.throttled,
    lost: results.filter(({ status }) => status === 'rejected').length,
    seconds: (performance.now() - startedAt) / 1000,
    cpu: (user + system) / calls,
  };
}

console.log(JSON.stringify(await measureBatch(LIMIT_WORKLOADS[workload])));
process.exit();
