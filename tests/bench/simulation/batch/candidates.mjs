import { BATCH_PEERS, createBudgetClient, getConfiguredLimits } from './clients.mjs';
import tunedSettings from './settings.json' with { type: 'json' };

export const HEADERS = 'the budget, `rateLimitHeaders`';
export const CONFIGURED = 'the budget, limits configured';

const peers = Object.entries(BATCH_PEERS).map(([name, { createClient }]) => [
  name,
  (batch, sendRequest) => createClient(tunedSettings[name], batch, sendRequest),
]);

/** Each is a `createClient` for `runBatch`. */
export const BATCH_CANDIDATES = {
  [HEADERS]: (batch, sendRequest) => createBudgetClient({ rateLimitHeaders: true }, batch, sendRequest),
  [CONFIGURED]: (batch, sendRequest) => createBudgetClient(getConfiguredLimits(batch), batch, sendRequest),
  'the budget, neither': (batch, sendRequest) => createBudgetClient({}, batch, sendRequest),
  ...Object.fromEntries(peers),
};
