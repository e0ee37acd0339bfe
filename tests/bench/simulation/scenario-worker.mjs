// A worker thread. It receives the name of a scenario, and posts every candidate's metrics for it.
import { parentPort } from 'node:worker_threads';
import { CANDIDATES, getSpecializedPeers } from './candidates.mjs';
import { measureScenario } from './run-scenario.mjs';
import { MAIN_SCENARIOS, SCENARIOS } from './scenarios.mjs';

async function measureEach(candidates, scenario) {
  const results = {};
  for (const [name, { createClient }] of Object.entries(candidates)) {
    results[name] = await measureScenario(scenario, createClient);
  }
  return results;
}

parentPort.on('message', async ({ name, includesSpecializedPeers }) => {
  const { scenario } = SCENARIOS[name];
  parentPort.postMessage({
    candidates: await measureEach(CANDIDATES, scenario),
    specializedPeers: await measureEach(
      includesSpecializedPeers && MAIN_SCENARIOS.includes(name) ? getSpecializedPeers(name) : {},
      scenario,
    ),
  });
});
