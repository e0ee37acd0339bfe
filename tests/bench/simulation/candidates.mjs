import { readFileSync } from 'node:fs';
import { createPlainClient, createBudgetClient } from './clients.mjs';
import { LIBRARIES, getDefaultSettings } from './peers/libraries.mjs';

export const BUDGET = 'with the budget';
export const PLAIN = 'plain back-off';

const TUNED = JSON.parse(readFileSync(new URL('peers/settings.json', import.meta.url), 'utf8'));

function createPeer(library, settings) {
  return { settings, createClient: (scenario) => LIBRARIES[library].createClient(settings, scenario) };
}

/** Each keeps one configuration through all scenarios, as a program must that can't know which failure will come. */
export const CANDIDATES = {
  [BUDGET]: { createClient: createBudgetClient },
  [PLAIN]: { createClient: createPlainClient },
  'p-retry': createPeer('p-retry', TUNED['p-retry'].overall),
  'cockatiel, breaker': createPeer('cockatiel', getDefaultSettings(LIBRARIES.cockatiel)),
  'cockatiel, bulkhead': createPeer('cockatiel', TUNED.cockatiel.overall),
  'AWS adaptive': createPeer('AWS adaptive', TUNED['AWS adaptive'].overall),
};

/** Each library with the settings that were best for this main scenario alone. */
export function getSpecializedPeers(scenario) {
  const libraries = Object.keys(LIBRARIES);
  return Object.fromEntries(
    libraries.map((library) => [library, createPeer(library, TUNED[library].byScenario[scenario])]),
  );
}
