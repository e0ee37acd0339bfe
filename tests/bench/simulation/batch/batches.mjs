// The rate-limited batches: each server is called by one process, and by four that share its quota.

export const CALL_COUNT = 2_000;
export const MAX_ATTEMPTS = 5;

/** Of all processes together. */
const MAX_CONCURRENT = 50;

export const SERVERS = [
  { algorithm: 'token bucket', calls: 500, tokens: 150_000, windowMs: 60_000 },
  { algorithm: 'token bucket', calls: 100, tokens: 30_000, windowMs: 10_000 },
  { algorithm: 'fixed window', calls: 300, windowMs: 30_000 },
  { algorithm: 'sliding window', calls: 100, windowMs: 10_000 },
].map((server) => ({ ...server, name: `${server.algorithm} of ${server.windowMs / 1000} s` }));

export const BATCHES = SERVERS.flatMap((server) =>
  [1, 4].map((processCount) => ({
    name: `${server.name}, ${processCount}`,
    server,
    processCount,
    maxConcurrent: Math.ceil(MAX_CONCURRENT / processCount),
  })),
);
