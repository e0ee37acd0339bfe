import * as awsAdaptive from './aws-adaptive.mjs';
import * as cockatiel from './cockatiel.mjs';
import * as pRetry from './p-retry.mjs';

/** Each has `createClient(settings, scenario)`, and `choices`: the values to try for each setting, the usual one first. */
export const LIBRARIES = { 'p-retry': pRetry, cockatiel, 'AWS adaptive': awsAdaptive };

export const pickSettings = (choices, pick) =>
  Object.fromEntries(Object.entries(choices).map(([key, values]) => [key, pick(values)]));

export const getDefaultSettings = ({ choices }) => pickSettings(choices, (values) => values[0]);
