// A worker thread. It receives a scenario's number, a mode and a candidate's name, and posts that candidate's metrics.
import { parentPort } from 'node:worker_threads';
import { runScenario } from '../run-scenario.mjs';
import { GENERATED_CANDIDATES } from './candidates.mjs';
import { generateScenarioInMode } from './modes.mjs';
import { createConfiguredClient, CONFIGURED } from './configured-limits.mjs';

parentPort.on('message', async ({ number, mode, name }) => {
  const createClient = name === CONFIGURED ? createConfiguredClient : GENERATED_CANDIDATES[name].createClient;
  const result = await runScenario(generateScenarioInMode(number, mode), createClient);
  parentPort.postMessage({ ...result, timeline: undefined });
});
