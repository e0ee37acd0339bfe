// A generated scenario gives the budget and plain back-off 3 to 11 attempts. A peer keeps its tuned number, which is mostly
// higher and serves more callers for that reason alone. For a fair comparison, some also run with the scenario's number.
import { CANDIDATES } from '../candidates.mjs';
import { LIBRARIES } from '../peers/libraries.mjs';

/** Creates a peer whose tuned settings are overridden by `getOverrides(scenario)`. */
function createVariant(library, getOverrides) {
  const { settings } = CANDIDATES[library];
  return {
    createClient: (scenario) =>
      LIBRARIES[library].createClient({ ...settings, ...getOverrides(scenario) }, scenario),
  };
}

export const GENERATED_CANDIDATES = {
  ...CANDIDATES,
  // In generated scenarios, a higher minimum rate serves more callers sooner, at the cost of more failed calls.
  'AWS adaptive, `minFillRate` 5': createVariant('AWS adaptive', () => ({ minFillRate: 5 })),
  // Not cockatiel: its open breaker uses up attempts without making calls, so it needs many.
  'p-retry, our attempts': createVariant('p-retry', ({ attempts }) => ({ retries: attempts - 1 })),
  'AWS adaptive, our attempts': createVariant('AWS adaptive', ({ attempts }) => ({ attempts })),
};
