// Compares the budget's metrics with the peers' in one scenario.
import { SERVED_TOLERANCE } from './limits.mjs';

/** Metrics within this factor of each other count as equal. */
const MARGIN = 1.25;

/** The offsets keep a figure near zero from making a large ratio of a small difference. */
const getPaddedFailedCalls = ({ failed }) => failed + 10;
const getPaddedTime = ({ p99 }) => p99 + 0.1;

/** Failed calls × time: what a client costs the service and its callers together. */
export const getCost = (result) => getPaddedFailedCalls(result) * getPaddedTime(result);

export const servesAsMany = (peer, ours) => peer.served >= ours.served - SERVED_TOLERANCE;
export const servesMore = (peer, ours) => !servesAsMany(ours, peer);

/** Returns the `[name, result]` with the lowest cost among the peers that serve as many callers as the budget, if any. */
export function findBestPeer(peers, ours) {
  return Object.entries(peers)
    .filter(([, peer]) => servesAsMany(peer, ours))
    .toSorted(([, a], [, b]) => getCost(a) - getCost(b))[0];
}

/** Returns the minimum of `metric` among the peers that serve as many callers as the budget, or `Infinity` if none does. */
export function getMinMetric(metric, peers, ours) {
  const comparablePeers = Object.values(peers).filter((peer) => servesAsMany(peer, ours));
  return Math.min(...comparablePeers.map((peer) => peer[metric]));
}

/** Returns the peer's metrics divided by the budget's. */
export const getRatios = (peer, ours) => ({
  failed: getPaddedFailedCalls(peer) / getPaddedFailedCalls(ours),
  time: getPaddedTime(peer) / getPaddedTime(ours),
});

/** Describes how a peer is better, if it is. Dropping callers, or trading one metric for the other, doesn't count. */
export function describeAdvantage(peer, ours) {
  if (servesMore(peer, ours)) return 'serves more';
  const { failed, time } = getRatios(peer, ours);
  if (!servesAsMany(peer, ours) || failed > MARGIN || time > MARGIN) return undefined;
  const gains = [failed < 1 / MARGIN && 'fails less', time < 1 / MARGIN && 'is faster'];
  return gains.filter(Boolean).join(' and ') || undefined;
}
