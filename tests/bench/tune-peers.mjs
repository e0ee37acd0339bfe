// Usage: npm run simulate:tune [-- libraries, or batch]. Searches for the peers' best settings, and saves them.
import { readFileSync, writeFileSync } from 'node:fs';
import { runSections } from './run-sections.mjs';
import { BATCHES } from './simulation/batch/batches.mjs';
import { BATCH_PEERS } from './simulation/batch/clients.mjs';
import { LIBRARIES } from './simulation/peers/libraries.mjs';
import { measureBatchCost, measureScenarioCost } from './simulation/peers/search-cost.mjs';
import { Search } from './simulation/peers/search.mjs';
import { MAIN_SCENARIOS } from './simulation/scenarios.mjs';

function saveSettings(directory, name, settings) {
  console.log(`${name}:`, JSON.stringify(settings));
  const file = new URL(`simulation/${directory}/settings.json`, import.meta.url);
  const saved = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, `${JSON.stringify({ ...saved, [name]: settings }, null, 2)}\n`);
}

async function tuneOnScenarios(name) {
  const library = LIBRARIES[name];
  const search = new Search(library, (settings, scenario) =>
    measureScenarioCost(library, settings, scenario),
  );
  const overall = await search.findBestSettings(MAIN_SCENARIOS);
  const byScenario = {};
  for (const scenario of MAIN_SCENARIOS) byScenario[scenario] = await search.findBestSettings([scenario]);
  saveSettings('peers', name, { overall, byScenario });
}

async function tuneOnBatches() {
  for (const [name, peer] of Object.entries(BATCH_PEERS)) {
    const search = new Search(peer, (settings, batch) => measureBatchCost(peer, settings, batch));
    saveSettings('batch', name, await search.findBestSettings(BATCHES.map((batch) => batch.name)));
  }
}

const SECTIONS = {
  ...Object.fromEntries(Object.keys(LIBRARIES).map((name) => [name, () => tuneOnScenarios(name)])),
  batch: tuneOnBatches,
};

const args = process.argv.slice(2);
await runSections(SECTIONS, args.length > 0 ? args : Object.keys(SECTIONS));
