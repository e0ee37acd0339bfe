import { retryAfterOf } from '../failure/classifiers.js';
import { IDEMPOTENT_METHODS } from '../failure/sent-request.js';
import type { AttemptContext } from '../loop/options.js';
import type { BackOffRunner } from '../runner/back-off-runner.js';
import { derive, hasTimeout, getSetup, RUNNER } from '../runner/internal.js';
import { isAbortable } from '../cancellation/inert-signal.js';
import { check, checkOptions, type Rule, type Rules } from '../validation/check.js';
import { ARRAY, FUNCTION } from '../validation/rules.js';
import { Exchange, type Send } from './exchange.js';
import { freezeRequest, getOrigin } from './frozen-request.js';
import { wrapGlobalFetch } from './global-fetch.js';
import { RetryRules } from './retry-rules.js';

/** What the retrying fetch sends with, and what it retries. */
export interface RetryingFetchOptions {
  /** Default: the global `fetch`, looked up at each call. */
  fetch?: typeof fetch | undefined;
  /** The methods that are retried without an `Idempotency-Key`. Default: GET, HEAD, OPTIONS, PUT, DELETE and QUERY. */
  methods?: readonly string[] | undefined;
  /** The statuses that are retried. Default: those of the responses that `isTransientError` accepts. */
  statuses?: readonly number[] | undefined;
}

const RULES: Rules<RetryingFetchOptions> = { fetch: FUNCTION, methods: ARRAY, statuses: ARRAY };
const METHOD: Rule = {
  accepts: 'an HTTP method',
  test: (value) => typeof value === 'string' && /^[\w-]+$/.test(value),
};
const STATUS: Rule = {
  accepts: 'an HTTP status',
  test: (value) => typeof value === 'number' && /^[1-5]\d\d$/.test(String(value)),
  numeric: true,
};

/**
 * Returns a `fetch` that retries network failures, attempt timeouts and transient statuses, and honours retry-after
 * delays. A POST or PATCH with no `Idempotency-Key` is retried only if the server requests a retry. When it gives up on
 * a status, it returns the last response.
 */
export function createRetryingFetch(runner: BackOffRunner, options: RetryingFetchOptions = {}): typeof fetch {
  check('runner', runner, RUNNER);
  checkOptions(options, RULES);
  options.methods?.forEach((method, index) => check(`methods[${index}]`, method, METHOD));
  options.statuses?.forEach((status, index) => check(`statuses[${index}]`, status, STATUS));
  const methods = (options.methods ?? IDEMPOTENT_METHODS).map((method) => method.toUpperCase());
  const statuses = options.statuses && [...options.statuses];

  const { policy, signals } = getSetup(runner);
  const { budget, budgetKey, retryAfter } = policy;
  const keyedByOrigin = budget && budgetKey === undefined;
  const fetchRunner = derive(runner, {
    // The runner's filters may only narrow what is retried, and this one would widen it.
    retryIfResult: undefined,
    retryAfter:
      retryAfter && ((error) => selectLongerDelay(retryAfterOf(error) ?? 0, retryAfter(error) || 0)),
  });

  async function fetchThrough(send: Send, ...[input, init]: Parameters<typeof fetch>): Promise<Response> {
    const request = freezeRequest(input, init ?? {}, methods);
    const exchange = new Exchange(send, request, new RetryRules(request, statuses));
    const hasSignal = signals.length > 0 || isAbortable(request.signal);
    function sendAttempt(context: AttemptContext): Promise<Response> {
      // A signal slows fetch down, but Next.js answers a repeated GET from memory unless it has one.
      const needsSignal = hasSignal || hasTimeout(policy) || context.attempt > 1;
      return exchange.attempt(needsSignal ? context.signal : undefined);
    }
    try {
      return await fetchRunner.run(sendAttempt, {
        signal: request.signal,
        retryIf: (error) => exchange.mayRetry(error, hasSignal),
        budgetKey: keyedByOrigin ? getOrigin(request) : undefined,
      });
    } catch (error) {
      return exchange.giveUp(error);
    } finally {
      request.body.release();
    }
  }

  const { fetch: send } = options;
  return send ? (input, init) => fetchThrough(send, input, init) : wrapGlobalFetch(fetchThrough);
}

/** Not `Math.max`, which would coerce a non-numeric `own` before the runner validates it. */
function selectLongerDelay(header: number, own: number): number {
  return header > own ? header : own;
}
