// Rate-limited servers. A server is a `(weight) => { status, headers }`, called when a request arrives.
// Each algorithm counts one unit, and has `consume(cost)` and `getState(cost)`. The state is the `remaining` quota, the
// `resetMs` to announce, and the `retryAfterMs` for a request of that cost.

class TokenBucket {
  #refillMs;
  #limit;
  /** When the bucket will be full, if nothing more is consumed. */
  #fullAt = 0;

  constructor(limit, windowMs) {
    this.#limit = limit;
    this.#refillMs = windowMs / limit;
  }

  consume(cost) {
    this.#fullAt = Math.max(this.#fullAt, Date.now()) + cost * this.#refillMs;
  }

  getState(cost) {
    const resetMs = Math.max(0, this.#fullAt - Date.now());
    const remaining = this.#limit - resetMs / this.#refillMs;
    return { remaining, resetMs, retryAfterMs: (cost - remaining) * this.#refillMs };
  }
}

/** Counts each request until `getExpiry(arrivalTime)`, and announces the earliest expiry as the reset. */
class Window {
  #limit;
  #getExpiry;
  #requests = [];

  constructor(limit, getExpiry) {
    this.#limit = limit;
    this.#getExpiry = getExpiry;
  }

  consume(cost) {
    this.#requests.push({ cost, expiresAt: this.#getExpiry(Date.now()) });
  }

  getState() {
    const now = Date.now();
    this.#requests = this.#requests.filter(({ expiresAt }) => expiresAt > now);
    const remaining = this.#requests.reduce((rest, { cost }) => rest - cost, this.#limit);
    const resetMs = (this.#requests[0]?.expiresAt ?? this.#getExpiry(now)) - now;
    return { remaining, resetMs, retryAfterMs: resetMs };
  }
}

const ALGORITHMS = {
  'token bucket': (limit, windowMs) => new TokenBucket(limit, windowMs),
  'fixed window': (limit, windowMs) => new Window(limit, (time) => time - (time % windowMs) + windowMs),
  'sliding window': (limit, windowMs) => new Window(limit, (time) => time + windowMs),
};

/** OpenAI's format has headers for each unit, and its reset is the time until the bucket is full. */
function formatOpenAiHeaders(quotas, retryAfterMs) {
  const headers = retryAfterMs === undefined ? {} : { 'retry-after-ms': String(Math.ceil(retryAfterMs)) };
  for (const { unit, limit, remaining, resetMs } of quotas) {
    headers[`x-ratelimit-limit-${unit}`] = String(limit);
    headers[`x-ratelimit-remaining-${unit}`] = String(Math.max(0, Math.floor(remaining)));
    headers[`x-ratelimit-reset-${unit}`] = `${Math.ceil(resetMs) / 1000}s`;
  }
  return headers;
}

/** The common format describes only the quota of requests, in whole seconds. */
function formatCommonHeaders([{ limit, remaining, resetMs }], retryAfterMs) {
  const formatSeconds = (ms) => String(Math.ceil(ms / 1000));
  return {
    'x-ratelimit-limit': String(limit),
    'x-ratelimit-remaining': String(remaining),
    'x-ratelimit-reset': formatSeconds(resetMs),
    ...(retryAfterMs !== undefined && { 'retry-after': formatSeconds(retryAfterMs) }),
  };
}

/** Creates a server that admits `calls`, and `tokens` if given, in `windowMs`. A rejected request consumes nothing. */
export function createServer({ algorithm, calls, tokens, windowMs }) {
  const formatHeaders = algorithm === 'token bucket' ? formatOpenAiHeaders : formatCommonHeaders;
  const limiters = Object.entries({ requests: calls, ...(tokens && { tokens }) }).map(([unit, limit]) => ({
    unit,
    limit,
    counter: ALGORITHMS[algorithm](limit, windowMs),
  }));

  return (weight) => {
    const costs = { requests: 1, tokens: weight };
    const getQuotas = () =>
      limiters.map(({ unit, limit, counter }) => ({ unit, limit, ...counter.getState(costs[unit]) }));
    const quotas = getQuotas();
    const exceeded = quotas.filter(({ unit, remaining }) => remaining < costs[unit]);
    if (exceeded.length > 0) {
      const retryAfterMs = Math.max(...exceeded.map((quota) => quota.retryAfterMs));
      return { status: 429, headers: formatHeaders(quotas, retryAfterMs) };
    }
    for (const { unit, counter } of limiters) counter.consume(costs[unit]);
    return { status: 200, headers: formatHeaders(getQuotas()) };
  };
}
