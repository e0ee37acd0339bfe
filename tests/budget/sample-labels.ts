import { IGNORED, type SampleResult, SUCCESS } from '../../src/budget/adaptive/sample.js';

/** A `SampleResult` in one word: its outcome, or the category of a drop that the adaptive limiter treats specially. */
export type SampleLabel = SampleResult['outcome'] | (typeof SPECIAL_CATEGORIES)[number];

const SPECIAL_CATEGORIES = ['throttled', 'timeout', 'server-error'] as const;

export function toResult(label: SampleLabel, retryAfter = 0): SampleResult {
  if (label === 'success') return SUCCESS;
  if (label === 'ignored') return IGNORED;
  return { outcome: 'dropped', category: label === 'dropped' ? 'failure' : label, retryAfter };
}

export const toLabel = ({ outcome, category }: SampleResult): SampleLabel =>
  SPECIAL_CATEGORIES.find((special) => special === category) ?? outcome;
