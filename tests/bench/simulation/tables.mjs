// The Markdown of the load tables. `results` is what `measureNamed` returned.
import { formatTable } from '../write-section.mjs';
import { mean } from '../report.mjs';
import {
  describeAdvantage,
  findBestPeer,
  getCost,
  getMinMetric,
  getRatios,
  servesAsMany,
  servesMore,
} from './compare.mjs';
import { BUDGET, CANDIDATES, PLAIN } from './candidates.mjs';
import { formatResult, formatRatio } from './format.mjs';
import { applyTolerance, getMisses } from './limits.mjs';
import { MAIN_SCENARIOS, SCENARIOS } from './scenarios.mjs';

const NO_COMPARABLE_PEER = 'none serves as many';

const PEERS = Object.keys(CANDIDATES).filter((name) => name !== BUDGET);

/** The peers have no configured limit, so scenarios in which the budget has one are not compared. */
const COMPARABLE_SCENARIOS = Object.keys(SCENARIOS).filter(
  (name) => !SCENARIOS[name].scenario.configuredLimits,
);

const PUBLISHED_SCENARIOS = {
  'outage of 30 s': 'A 30 s outage, timed from its end',
  'collapse after a 5 s stall': 'Overload after a 5 s stall',
  '3,000 at 200/s': '3,000 calls on a limit of 200/s',
};

function splitResults({ candidates, specializedPeers }) {
  const { [BUDGET]: ours, ...peers } = candidates;
  return { ours, peers, allPeers: { ...peers, ...specializedPeers } };
}

function formatBestPeer(peers, ours) {
  const [name, peer] = findBestPeer(peers, ours) ?? [];
  return peer ? `${formatResult(peer)} (${name})` : NO_COMPARABLE_PEER;
}

/** Our failed calls and our time, each over the lowest of any peer that serves as many. */
function formatRatios(peers, ours) {
  if (!findBestPeer(peers, ours)) return NO_COMPARABLE_PEER;
  const formatRatioToMin = (metric) => {
    const theirs = getMinMetric(metric, peers, ours);
    return formatRatio(ours[metric] === theirs ? 1 : ours[metric] / theirs);
  };
  return `${formatRatioToMin('failed')} / ${formatRatioToMin('p99')}`;
}

/** Summarises one peer against the budget over all comparable scenarios. */
function summarisePeer(name, results) {
  const pairs = COMPARABLE_SCENARIOS.map((scenario) => {
    const { ours, peers } = splitResults(results[scenario]);
    return { scenario, ours, peer: peers[name], ...getRatios(peers[name], ours) };
  });
  const comparable = pairs.filter(({ peer, ours }) => servesAsMany(peer, ours));
  const getGeometricMean = (metric) => Math.exp(mean(comparable.map((pair) => Math.log(pair[metric]))));
  return {
    servesFewer: pairs.length - comparable.length,
    servesMore: pairs.filter(({ peer, ours }) => servesMore(peer, ours)).length,
    failed: getGeometricMean('failed'),
    time: getGeometricMean('time'),
    slowest: comparable.toSorted((a, b) => b.time - a.time)[0],
  };
}

function formatNamedTable(results) {
  const rows = Object.entries(PUBLISHED_SCENARIOS).map(([scenario, title]) => {
    const { ours, peers } = splitResults(results[scenario]);
    return [title, formatResult(ours), formatBestPeer(peers, ours)];
  });
  return formatTable(['scenario', 'the budget', 'best peer'], rows);
}

function formatMainTable(results) {
  const rows = MAIN_SCENARIOS.map((scenario) => {
    const { ours, peers } = splitResults(results[scenario]);
    return [
      scenario,
      formatResult(ours),
      ...Object.values(peers).map(formatResult),
      formatRatios(peers, ours),
    ];
  });
  return formatTable(['scenario', ...Object.keys(CANDIDATES), 'budget ÷ best'], rows);
}

function formatPeerSummaryTable(results) {
  const rows = PEERS.map((name) => {
    const { servesFewer, servesMore, failed, time, slowest } = summarisePeer(name, results);
    const worst = `${formatRatio(slowest.time)} (${slowest.scenario})`;
    return [name, servesFewer, servesMore, formatRatio(failed), formatRatio(time), worst];
  });
  const ratios = ['failed calls ÷ ours', 'time ÷ ours', 'worst time ÷ ours'];
  return formatTable(['peer', 'scenarios: serves fewer', 'scenarios: serves more', ...ratios], rows);
}

function formatSpecializedPeersTable(results) {
  const rows = MAIN_SCENARIOS.map((scenario) => {
    const { ours, allPeers } = splitResults(results[scenario]);
    return [scenario, formatResult(ours), formatBestPeer(allPeers, ours)];
  });
  return formatTable(['scenario', BUDGET, 'best peer, tuned for that scenario'], rows);
}

/** For each scenario in which a peer is better than the budget, the one with the lowest cost. */
function formatPeerWinsTable(results) {
  const rows = COMPARABLE_SCENARIOS.flatMap((scenario) => {
    const { ours, peers } = splitResults(results[scenario]);
    return Object.entries(peers)
      .filter(([, peer]) => describeAdvantage(peer, ours))
      .toSorted(([, a], [, b]) => getCost(a) - getCost(b))
      .slice(0, 1)
      .map(([name, peer]) => [
        scenario,
        formatResult(ours),
        `${formatResult(peer)} (${name})`,
        describeAdvantage(peer, ours),
      ]);
  });
  return formatTable(['scenario', BUDGET, 'peer', 'the peer'], rows);
}

function formatLimitsTable(results) {
  const rows = Object.entries(SCENARIOS).map(([scenario, { limits }]) => {
    const { ours, peers } = splitResults(results[scenario]);
    const all = applyTolerance(limits, peers[PLAIN]);
    return [
      scenario,
      formatResult(ours),
      formatResult(all),
      getMisses(ours, all).join(', '),
      formatRatios(peers, ours),
    ];
  });
  const passedCount = rows.filter(([, , , misses]) => !misses).length;
  const header = ['scenario', BUDGET, 'limits', 'missed', 'budget ÷ best'];
  return `The budget keeps its limits in ${passedCount} of ${rows.length} scenarios.\n\n${formatTable(header, rows)}`;
}

function formatSettingsTable() {
  const describe = (settings) =>
    Object.entries(settings)
      .map(([key, value]) => `\`${key}\` ${value.toLocaleString('en-US')}`)
      .join(', ');
  const rows = Object.entries(CANDIDATES)
    .filter(([, { settings }]) => settings)
    .map(([name, { settings }]) => [name, describe(settings)]);
  return formatTable(['peer', 'settings'], rows);
}

export const NAMED_TABLE_FORMATTERS = [
  formatMainTable,
  formatNamedTable,
  formatPeerSummaryTable,
  formatPeerWinsTable,
  formatSpecializedPeersTable,
  formatLimitsTable,
  formatSettingsTable,
];
