import { generateArrivalTimes } from './arrivals.mjs';
import { seeded } from './random.mjs';
import { isFailure, isPending } from './responses.mjs';
import { MetricsRecorder } from './metrics.mjs';
import { runInVirtualTime, sleep } from './virtual-time.mjs';

/** A client that serves a lower percentage runs with one seed only: its result is clear, and such runs are the slowest. */
const MIN_SERVED_PERCENT_TO_REPEAT = 25;

/** A retrying call inside another, as when two layers of a program both retry. A client may bring its own outer one. */
function nestClient(run) {
  const { outerLayer = run } = run;
  return (task) => outerLayer(() => Promise.resolve().then(() => run(task)));
}

async function startCallersOnArrival(arrivals, serve) {
  const callers = [];
  for (const [caller, at] of arrivals.entries()) {
    if (at > Date.now()) await sleep(at - Date.now());
    callers.push(serve(caller, at));
  }
  await Promise.all(callers);
}

async function runWorkerPool(arrivals, serve, workers) {
  const jobs = arrivals.entries();
  async function work() {
    for (const [caller, at] of jobs) await serve(caller, at);
  }
  await Promise.all(Array.from({ length: workers }, work));
}

/** Calls an endpoint that never fails every `intervalMs`, using the `clients` round-robin. */
function callHealthyEndpoint({ callCount, intervalMs, latencyMs, totalTimeout }, clients, metrics) {
  const arrivals = Array.from({ length: callCount }, (_, index) => index * intervalMs);
  return startCallersOnArrival(arrivals, (caller) => {
    const run = clients[caller % clients.length];
    return run(() => sleep(latencyMs), { totalTimeout }).catch(() => metrics.recordHealthyRejection());
  });
}

/** Runs a scenario once. `createClient(scenario)` creates the `(task) => promise` of one process. */
export async function runScenario(scenario, createClient, seed = 1) {
  // Arrivals and the service use a separate generator, so every client gets the same arrivals.
  const random = seeded(seed + 999);
  const arrivals = generateArrivalTimes(scenario, random);
  const service = scenario.createService(random);
  const metrics = new MetricsRecorder(scenario, arrivals.length);

  async function call(caller) {
    const sentAt = Date.now();
    try {
      const value = await service(caller);
      metrics.recordCall(sentAt, 'succeeded');
      return value;
    } catch (error) {
      metrics.recordCall(sentAt, isFailure(error) ? 'failed' : 'succeeded');
      throw error;
    }
  }

  await runInVirtualTime(seed, () => {
    const clients = Array.from({ length: scenario.processes ?? 1 }, () => createClient(scenario));
    async function serve(caller, arrivedAt) {
      const client = clients[caller % clients.length];
      const run = scenario.nested ? nestClient(client) : client;
      const succeeded = await run(() => call(caller)).then(
        (value) => !isPending(value),
        (error) => !isFailure(error),
      );
      if (succeeded) metrics.recordServedCaller(arrivedAt, Date.now());
    }
    const { pool, healthyEndpoint } = scenario;
    return Promise.all([
      pool ? runWorkerPool(arrivals, serve, pool) : startCallersOnArrival(arrivals, serve),
      healthyEndpoint && callHealthyEndpoint(healthyEndpoint, clients, metrics),
    ]);
  });
  return metrics.getResult();
}

/** Returns the median of each metric over three seeds, with the first seed's timeline. */
export async function measureScenario(scenario, createClient) {
  const first = await runScenario(scenario, createClient, 1);
  if (first.served < MIN_SERVED_PERCENT_TO_REPEAT) return first;
  const results = [
    first,
    await runScenario(scenario, createClient, 2),
    await runScenario(scenario, createClient, 3),
  ];
  const getMedian = (metric) => results.map((result) => result[metric]).sort((a, b) => a - b)[1];
  return {
    failed: getMedian('failed'),
    p99: getMedian('p99'),
    served: getMedian('served'),
    timeline: first.timeline,
  };
}
