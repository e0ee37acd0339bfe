import type { ErrorClassification } from '../failure/error-classification.js';
import { AbstractBackoffStrategy } from '../strategies/abstract-backoff-strategy.js';
import type { BackoffStrategy } from '../strategies/backoff-strategy.js';
import { check, withCause } from '../validation/check.js';
import { NUMBER } from '../validation/rules.js';
import { BackOffCall } from './back-off-call.js';
import type { Policy } from './options.js';
import type { Pause } from './pause.js';

/** The delay that a strategy chose after a failure, in milliseconds. */
export interface DelayDecision {
  readonly delay: number;
  /** The milliseconds that the strategy spent before choosing, as on a timer of its own. */
  readonly waited?: number;
  /** Called once the delay is over, for a strategy that has code left to run. */
  finish?(): Promise<unknown> | undefined;
}

/** The delay that the strategy chooses. Ends the run if the strategy gives up. */
export function getStrategyDelay(
  pause: Pause,
  previousDelay: number | undefined,
): DelayDecision | Promise<DelayDecision> {
  const { strategy, closer } = pause.policy;
  if (closer.closed) throw pause.stop('closed');
  pause.throwIfInterrupted();
  if (!usesDefaultBackOff(strategy)) return new BackOffCall(pause).start(previousDelay);

  let delay: number | undefined;
  try {
    delay = strategy.delayFor(pause.attempt, previousDelay);
  } catch (thrown) {
    throw withCause(thrown, pause.error);
  }
  if (delay === undefined) throw pause.stop('exhausted');
  return { delay };
}

/** If true, `delayFor` is equivalent to `backOff`. A subclass or a spy may override `backOff`. */
export function usesDefaultBackOff(strategy: BackoffStrategy): strategy is AbstractBackoffStrategy {
  return strategy.backOff === AbstractBackoffStrategy.prototype.backOff;
}

/** Returns the delay in milliseconds, or ends the run for `maxRetryAfter`, the deadline or an open circuit. */
export function resolveDelay(
  pause: Pause,
  { delay: chosen, waited = 0 }: DelayDecision,
  retryAfterDelay: number,
): number {
  const { policy } = pause;
  pause.throwIfInterrupted();
  const minDelay = getMinDelay(policy, retryAfterDelay);
  if (minDelay === undefined) throw pause.stop('retry-after');
  const delay = Math.max(chosen, minDelay - Math.floor(waited));
  pause.ensureTimeFor(delay);
  if (policy.budget && policy.budget.isCircuitOpen(policy)) throw pause.stop('budget');
  return delay;
}

/** The maximum fraction added to a retry-after delay, so that callers with the same delay don't retry together. */
const RETRY_AFTER_JITTER = 0.2;

/** The failure's retry-after delay in milliseconds, or 0. The `retryAfter` option replaces the built-in sources. */
export function getRetryAfterDelay(
  { retryAfter }: Pick<Policy, 'retryAfter'>,
  classification: ErrorClassification,
): number {
  // NaN, as from a missing header, counts as 0.
  const retryAfterDelay = (retryAfter ? retryAfter(classification.error) : classification.retryAfter) || 0;
  if (retryAfterDelay) check('retryAfter()', retryAfterDelay, NUMBER, classification.error);
  return retryAfterDelay;
}

/** `retryAfterDelay` plus jitter, or `undefined` if it exceeds `maxRetryAfter`. */
export function getMinDelay(
  { maxRetryAfter }: Pick<Policy, 'maxRetryAfter'>,
  retryAfterDelay: number,
): number | undefined {
  if (retryAfterDelay > Math.min(maxRetryAfter, Number.MAX_SAFE_INTEGER)) return undefined;
  return retryAfterDelay && Math.ceil(retryAfterDelay + retryAfterDelay * RETRY_AFTER_JITTER * Math.random());
}
