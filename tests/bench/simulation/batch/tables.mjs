// The Markdown of the rate-limited batches. A sample is what `measureBatches` returned.
import { formatInteger } from '../../report.mjs';
import { formatTable } from '../../write-section.mjs';
import { formatRatio } from '../format.mjs';
import { CALL_COUNT } from './batches.mjs';
import { HEADERS } from './candidates.mjs';
import { BATCH_PEERS } from './clients.mjs';

const UNCONFIGURED_PEERS = Object.keys(BATCH_PEERS).filter((name) => !BATCH_PEERS[name].isConfigured);

export const formatBatchResult = ({ lostCount, throttledCount, timeRatio }) =>
  `${formatInteger(lostCount)} / ${formatInteger(throttledCount)} / ${formatRatio(timeRatio)}`;

const sumMetric = (sample, name, metric) =>
  sample.reduce((sum, { results }) => sum + results[name][metric], 0);

/** Returns the name of the unconfigured peer with the fewest 429s. */
const findBestPeer = (results) =>
  UNCONFIGURED_PEERS.toSorted((a, b) => results[a].throttledCount - results[b].throttledCount)[0];

function meetsGoal(results) {
  const [ours, peer] = [results[HEADERS], results[findBestPeer(results)]];
  return ours.throttledCount <= peer.throttledCount / 2 && ours.lostCount <= peer.lostCount;
}

const formatProcessCount = (count) => (count === 1 ? 'one process' : `${count} processes`);

function formatProcessTable(processCount, entries) {
  const title = formatProcessCount(processCount);
  const rows = Object.keys(entries[0].results).map((name) => [
    name,
    ...entries.map(({ results }) => formatBatchResult(results[name])),
  ]);
  return formatTable([title, ...entries.map(({ batch }) => batch.server.name)], rows);
}

function formatGoal(sample) {
  const missed = sample.filter(({ results }) => !meetsGoal(results));
  return [
    'The goal for `rateLimitHeaders` is at most half the 429s of the best peer, with no more calls lost. The best peer',
    `is the one with the fewest 429s among those that have no configured limits. The goal is met in ${sample.length - missed.length} of the ${sample.length} batches.`,
    ...missed.map(
      ({ batch, results }) =>
        `It is missed against ${findBestPeer(results)} on the ${batch.server.name} with ${formatProcessCount(batch.processCount)}.`,
    ),
  ].join('\n');
}

export function formatBatchSection(sample) {
  const groups = Map.groupBy(sample, ({ batch }) => batch.processCount);
  const tables = [...groups].map(([processCount, entries]) => formatProcessTable(processCount, entries));
  return [...tables, formatGoal(sample)].join('\n\n');
}

export function formatHeadline(sample) {
  const countThrottled = (name) => sumMetric(sample, name, 'throttledCount');
  const lostCount = sumMetric(sample, HEADERS, 'lostCount');
  const minPeerCount = Math.min(...UNCONFIGURED_PEERS.map(countThrottled));
  return [
    `We [simulated](docs/performance.md) ${formatInteger(sample.length * CALL_COUNT)} calls to rate-limited APIs, without telling the client the limits.`,
    `With \`rateLimitHeaders\`, the budget got ${formatInteger(countThrottled(HEADERS))} "429 Too Many Requests" responses, and ${lostCount === 0 ? 'every call succeeded' : `${formatInteger(lostCount)} of the calls failed`}.`,
    `At their best settings, p-retry, the openai client's own retries and the AWS SDK's adaptive mode each got at least ${formatInteger(minPeerCount)} such responses.`,
  ].join('\n');
}
