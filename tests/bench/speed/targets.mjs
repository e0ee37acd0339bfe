/** The maximum cost of a workload, as a fraction of its cost with one peer. */
export const TARGETS = {
  'success on the first try, ns': { peer: 'cockatiel', limit: 0.8 },
  'first try, a signal for each call, ns': { peer: 'cockatiel', limit: 1 },
  'first try, budget (cockatiel: breaker), ns': { peer: 'cockatiel', limit: 1 },
  'first try, wrap, with an object argument, ns': { peer: 'p-retry', limit: 1 },
  'two failures and a success, from 1 ms, ns': { peer: 'es-toolkit', limit: 1.1 },
  'two failures with a code, ns': { peer: 'cockatiel', limit: 1.1 },
  'two failures with a response, ns': { peer: 'cockatiel', limit: 1.1 },
  'two failures, custom strategy, ns': { peer: 'cockatiel', limit: 1 },
  '20,000 runs wait on one signal, and are aborted, ns': { peer: 'es-toolkit', limit: 0.33 },
  '20,000 runs wait on one signal, and are aborted, bytes': { peer: 'es-toolkit', limit: 1.15 },
};

/** The workloads that the docs show. `npm run bench -- .` prints them all. */
export const PUBLISHED = [
  'success on the first try, ns',
  'first try, a signal for each call, ns',
  'first try, timeout, ns',
  'first try, budget (cockatiel: breaker), ns',
  'first try, budget, a response with rate-limit headers, ns',
  'first try, budget, the same with rateLimitHeaders, ns',
  'two failures and a success, from 1 ms, ns',
  '20,000 runs wait on one signal, and are aborted, bytes',
];

const RUNNER = 'BackOffRunner, ExponentialBackoffStrategy';
const COCKATIEL = 'retry, handleAll, ExponentialBackoff, timeout, wrap';

export const BUNDLES = [
  { label: 'One strategy alone', names: 'ExponentialBackoffStrategy', from: 'backoff-runner' },
  { label: 'The runner and one strategy', names: RUNNER, from: 'backoff-runner' },
  { label: 'Those and the budget', names: `${RUNNER}, RetryBudget`, from: 'backoff-runner' },
  { label: 'es-toolkit', names: 'retry', from: 'es-toolkit' },
  { label: 'p-retry', names: 'default', from: 'p-retry' },
  {
    label: 'cockatiel, with a timeout and a breaker',
    names: `${COCKATIEL}, circuitBreaker, SamplingBreaker`,
    from: 'cockatiel',
  },
];
