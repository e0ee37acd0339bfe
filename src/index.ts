export {
  type BudgetChange,
  type BudgetState,
  type BudgetStatus,
  type MaxRate,
  type MaxWeight,
  type RemainingQuota,
  RetryBudget,
  type RetryBudgetOptions,
} from './budget/retry-budget.js';
export {
  AttemptsExhaustedError,
  AttemptTimeoutError,
  BudgetRefusedError,
  type BudgetRefusedErrorOptions,
  PermanentError,
  RejectedResultError,
  TotalTimeoutError,
} from './failure/errors.js';
export { isRetryable, isTransientError, retryAfterOf } from './failure/classifiers.js';
export { type GiveUp, giveUpOf, type GiveUpReason } from './failure/give-ups.js';

export { DecorrelatedJitter } from './jitter/decorrelated-jitter.js';
export { EqualJitter } from './jitter/equal-jitter.js';
export { FullJitter } from './jitter/full-jitter.js';
export type { Jitter, JitterContext } from './jitter/jitter.js';
export { JitterAfterThreshold } from './jitter/jitter-after-threshold.js';
export { NoJitter } from './jitter/no-jitter.js';
export { ScatteredJitter } from './jitter/scattered-jitter.js';
export type { RandomSource } from './jitter/uniform.js';

export { BackOffRunner, type RunnerOptions } from './runner/back-off-runner.js';
export { executeExponentialBackoff, type ExecuteOptions } from './runner/execute-exponential-backoff.js';
export { Hedge, type HedgeContext, type HedgeOptions } from './runner/hedge.js';
export { logRetries } from './runner/log-retries.js';

export type { GiveUpEvent, RetryEvent, SuccessEvent } from './loop/hooks.js';
export type { AttemptContext, ErrorClass, Task } from './loop/options.js';
export type { IterateContext, OpenSource } from './stream/iterate.js';
export type { IterateSource } from './stream/reader.js';

export {
  AbstractBackoffStrategy,
  type BackoffStrategyOptions,
} from './strategies/abstract-backoff-strategy.js';
export type { BackoffContext, BackoffStrategy } from './strategies/backoff-strategy.js';
export { ConstantBackoffStrategy } from './strategies/constant-backoff-strategy.js';
export {
  type ExponentialBackoffOptions,
  ExponentialBackoffStrategy,
} from './strategies/exponential-backoff-strategy.js';
export { FibonacciBackoffStrategy } from './strategies/fibonacci-backoff-strategy.js';
export { ImmediatelyFailingBackoffStrategy } from './strategies/immediately-failing-backoff-strategy.js';
export { LinearBackoffStrategy } from './strategies/linear-backoff-strategy.js';
export { NoWaitingBackoffStrategy } from './strategies/no-waiting-backoff-strategy.js';
export { SequenceBackoffStrategy } from './strategies/sequence-backoff-strategy.js';
