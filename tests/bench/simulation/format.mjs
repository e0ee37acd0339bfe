import { formatInteger } from '../report.mjs';

export const formatSeconds = (value) => `${value.toFixed(value < 1 ? 2 : 1)} s`;

/** Rounded down, so that 100% means every caller. */
export const formatPercent = (value) => `${Math.floor(value * 10 + 1e-9) / 10}%`;

export function formatRatio(value) {
  if (value === Infinity) return '∞';
  return value < 10 ? value.toFixed(2) : formatInteger(value);
}

export const formatResult = ({ failed, p99, served }) =>
  `${formatInteger(failed)} / ${formatSeconds(p99)} / ${formatPercent(served)}`;
