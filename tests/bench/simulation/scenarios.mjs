// The named scenarios, each with the default budget's limits: the maximum of failed calls, the maximum p99 in seconds, and
// the minimum percentage served. `served` defaults to half a point below plain back-off. limits.mjs adds a tolerance,
// except to `isExact` limits: those are guarantees, and a tolerance would hide a lost caller or a needless pause.
import {
  createCollapseScenario,
  createCooldownScenario,
  createFlakyScenario,
  createRateLimitScenario,
  createOutageScenario,
  createPoisonScenario,
  createQuotaScenario,
  createRepeatedCallsScenario,
  createThrottledCallersScenario,
  createConcurrencyLimitScenario,
  createBatchOutageScenario,
} from './services.mjs';

const NEARLY_ALL = 99.9;

const SLOW_BATCH = { batch: 200, configuredLimits: { maxRate: { calls: 1, per: 1_200 } } };
const FAST_BATCH = { batch: 200, configuredLimits: { maxRate: { calls: 10, per: 1_000 } } };

/** Twice the service's capacity. Even arrivals are the worst case: each caller can get its permit just too late. */
const SHORT_DEADLINE = {
  rate: 100,
  even: true,
  maxConcurrent: 5,
  latency: 100,
  spread: 0,
  deadline: 1_000,
  mode: 'signal',
};

export const SCENARIOS = {
  'outage of 30 s': {
    scenario: createOutageScenario(),
    limits: { failed: 650, p99: 3.8, served: NEARLY_ALL },
  },
  'outage of 3 s': {
    scenario: createOutageScenario({ outageSeconds: 3 }),
    limits: { failed: 150, p99: 0.8, served: NEARLY_ALL },
  },
  'outage of 70 s, 20 calls/s': {
    scenario: createOutageScenario({ rate: 20, outageSeconds: 70 }),
    limits: { failed: 1_000, p99: 8, served: NEARLY_ALL },
  },
  'outage, 5 attempts': {
    scenario: createOutageScenario({ attempts: 5 }),
    limits: { failed: 650, p99: 3.8, served: NEARLY_ALL },
  },
  'outage, 1 call/s': {
    scenario: createOutageScenario({ rate: 1, callsPerSecond: 100 }),
    limits: { failed: 85, p99: 10, served: NEARLY_ALL },
  },
  'outage, then admits 200/s': {
    scenario: createOutageScenario({ callsPerSecond: 200 }),
    limits: { failed: 750, p99: 22, served: NEARLY_ALL },
  },
  'outage, calls take 500 ms': {
    scenario: createOutageScenario({ latency: 500 }),
    limits: { failed: 1_200, p99: 9, served: NEARLY_ALL },
  },
  'outage, failures hang 2 s': {
    scenario: createOutageScenario({ failureLatency: 2_000 }),
    limits: { failed: 700, p99: 8, served: NEARLY_ALL },
  },
  'outage, 50 processes': {
    scenario: createOutageScenario({ processes: 50 }),
    limits: { failed: 5_600, p99: 8, served: NEARLY_ALL },
  },
  'outage, nested runs': {
    scenario: createOutageScenario({ outageSeconds: 10, nested: true, attempts: 5 }),
    limits: { failed: 1_600, p99: 10, served: NEARLY_ALL },
  },
  'batch in an outage, calls take 1 s': {
    scenario: createBatchOutageScenario({ latency: 1_000 }),
    limits: { failed: 3_400, p99: 14, served: NEARLY_ALL },
  },
  'batch in an outage, then 20% fail': {
    scenario: createBatchOutageScenario({ flaky: 0.2 }),
    limits: { failed: 3_900, p99: 5, served: NEARLY_ALL },
  },
  'batch in an outage, then 30% 404s': {
    scenario: createBatchOutageScenario({ outageSeconds: 1, missing: 0.3 }),
    limits: { failed: 3_100, p99: 1, served: NEARLY_ALL },
  },

  '3,000 at 200/s': {
    scenario: createRateLimitScenario({ batch: 3_000, callsPerSecond: 200 }),
    limits: { failed: 3_400, p99: 15.6, served: NEARLY_ALL },
  },
  '15,000 at 1,000/s': {
    scenario: createRateLimitScenario({ batch: 15_000, callsPerSecond: 1_000 }),
    limits: { failed: 16_800, p99: 15.8, served: NEARLY_ALL },
  },
  '3,000 at 200/s, 50 processes': {
    scenario: createRateLimitScenario({ batch: 3_000, callsPerSecond: 200, processes: 50 }),
    limits: { failed: 6_000, p99: 20, served: NEARLY_ALL },
  },
  '3,000 at 100/s, 10% flaky': {
    scenario: createRateLimitScenario({ batch: 3_000, callsPerSecond: 100, flaky: 0.1 }),
    limits: { failed: 3_800, p99: 37, served: NEARLY_ALL },
  },
  '500 at 10/s, no burst': {
    scenario: createRateLimitScenario({ batch: 500, callsPerSecond: 10, burst: 1 }),
    limits: { failed: 620, p99: 76, served: NEARLY_ALL },
  },
  '2,000 calls of 5 s at 10/s': {
    scenario: createRateLimitScenario({
      batch: 2_000,
      callsPerSecond: 10,
      burst: 50,
      latency: 5_000,
      failureLatency: 50,
      spread: 0.6,
      attempts: 5,
    }),
    limits: { failed: 2_550, p99: 210, served: NEARLY_ALL },
  },
  'pool of 100 at 100/s': {
    scenario: createRateLimitScenario({
      batch: 2_000,
      pool: 100,
      callsPerSecond: 100,
      flaky: 0.02,
      latency: 100,
      failureLatency: 5,
      attempts: 5,
    }),
    limits: { failed: 380, p99: 21.5, served: NEARLY_ALL },
  },
  'limit falls from 400/s to 40/s': {
    scenario: createRateLimitScenario({ batch: 6_000, callsPerSecond: 400, laterCallsPerSecond: 40 }),
    limits: { failed: 6_800, p99: 66, served: NEARLY_ALL },
  },
  '150/s on 100/s for a minute': {
    scenario: createRateLimitScenario({ rate: 150, callsPerSecond: 100 }),
    limits: { failed: 900, p99: 45, served: NEARLY_ALL },
  },
  '200/s on 100/s, 2 s deadline': {
    scenario: createRateLimitScenario({
      rate: 200,
      callsPerSecond: 100,
      latency: 200,
      failureLatency: 10,
      deadline: 2_000,
    }),
    limits: { failed: 7_400, p99: 2, served: 48 },
  },
  'quota of 300 in 10 s': {
    scenario: createQuotaScenario({ batch: 2_000, calls: 300, windowSeconds: 10 }),
    limits: { failed: 3_100, p99: 62, served: NEARLY_ALL },
  },
  'quota, with Retry-After': {
    scenario: createQuotaScenario({ batch: 2_000, calls: 300, windowSeconds: 10, sendsRetryAfter: true }),
    limits: { failed: 2_800, p99: 63, served: NEARLY_ALL },
  },
  '20 calls at a time': {
    scenario: createConcurrencyLimitScenario({ batch: 3_000, maxConcurrent: 20, latency: 200 }),
    limits: { failed: 3_400, p99: 38, served: NEARLY_ALL },
  },
  // Serving 40% of the callers takes 80% of the capacity.
  '5 slots, 1 s signal': {
    scenario: createConcurrencyLimitScenario(SHORT_DEADLINE),
    limits: { failed: 5_000, p99: 1, served: 40, isExact: true },
  },
  '5 slots, 1 s signal, configured': {
    scenario: createConcurrencyLimitScenario({ ...SHORT_DEADLINE, configuredLimits: { maxConcurrent: 5 } }),
    limits: { failed: 0, p99: 1, served: 40, isExact: true },
  },

  // The times allow for the batch at its rate and one cooldown, but not for a second.
  'cooldown, 1/1200ms': {
    scenario: createCooldownScenario(SLOW_BATCH),
    limits: { failed: 12, p99: 320, served: 100, isExact: true },
  },
  'cooldown, 10/s': {
    scenario: createCooldownScenario(FAST_BATCH),
    limits: { failed: 12, p99: 100, served: 100, isExact: true },
  },
  'cooldown restarts, 1/1200ms': {
    scenario: createCooldownScenario({ ...SLOW_BATCH, restarts: true }),
    limits: { failed: 12, p99: 320, served: 100, isExact: true },
  },
  'cooldown restarts, 10/s': {
    scenario: createCooldownScenario({ ...FAST_BATCH, restarts: true }),
    limits: { failed: 12, p99: 100, served: 100, isExact: true },
  },

  // These must not start a cooldown, so the times allow for no pause.
  'a few throttled, 20 calls/s': {
    scenario: createThrottledCallersScenario({ rate: 20, callers: [40, 300, 301, 700] }),
    limits: { failed: 4, p99: 0.1, served: 100, isExact: true },
  },
  'a few throttled, 1/1200ms': {
    scenario: createThrottledCallersScenario({ ...SLOW_BATCH, callers: [40, 80, 120] }),
    limits: { failed: 3, p99: 250, served: 100, isExact: true },
  },

  'collapse after a 5 s stall': {
    scenario: createCollapseScenario(),
    limits: { failed: 250, p99: 6.5, served: NEARLY_ALL },
  },
  'collapse, 20 processes': {
    scenario: createCollapseScenario({ processes: 20 }),
    limits: { failed: 900, p99: 10, served: NEARLY_ALL },
  },
  'collapse, 30% over capacity': {
    scenario: createCollapseScenario({ rate: 260, seconds: 60 }),
    limits: { failed: 1_300, p99: 42, served: NEARLY_ALL },
  },

  // Failures that are independent of load: the budget can save few calls, and must not serve fewer callers.
  'healthy batch': {
    scenario: createFlakyScenario(0, { batch: 3_000, latency: 1_000 }),
    limits: { failed: 0, p99: 2 },
  },
  'flaky 10%': {
    scenario: createFlakyScenario(0.1),
    limits: { failed: 750, p99: 0.4 },
  },
  'flaky 30%': {
    scenario: createFlakyScenario(0.3),
    limits: { failed: 2_700, p99: 1.2 },
  },
  'flaky 50%': {
    scenario: createFlakyScenario(0.5),
    limits: { failed: 6_200, p99: 9 },
  },
  'flaky 70%': {
    scenario: createFlakyScenario(0.7),
    limits: { failed: 14_300, p99: 80 },
  },
  'flaky 50%, 1 call/s': {
    scenario: createFlakyScenario(0.5, { rate: 1, seconds: 600 }),
    limits: { failed: 650, p99: 13 },
  },
  'flaky 30%, slow successes': {
    scenario: createFlakyScenario(0.3, { latency: 2_000, failureLatency: 20 }),
    limits: { failed: 2_700, p99: 5 },
  },
  'flaky 30%, slow failures': {
    scenario: createFlakyScenario(0.3, { failureLatency: 2_000 }),
    limits: { failed: 2_700, p99: 10 },
  },
  'flaky 50%, a batch': {
    scenario: createFlakyScenario(0.5, { batch: 1_000 }),
    limits: { failed: 1_100, p99: 15 },
  },
  '2% can never succeed': {
    scenario: createPoisonScenario(0.02),
    limits: { failed: 1_800, p99: 0.4 },
  },
  '20% can never succeed': {
    scenario: createPoisonScenario(0.2),
    limits: { failed: 14_000, p99: 3 },
  },
  'one tenant in ten throttled': {
    scenario: createPoisonScenario(0.1, { sendsRetryAfter: true }),
    limits: { failed: 7_200, p99: 0.4 },
  },
  '300 pollers': {
    scenario: createRepeatedCallsScenario({ batch: 300, calls: 4, polls: true }),
    limits: { failed: 0, p99: 1.1 },
  },
  '1,000 that each fail twice': {
    scenario: createRepeatedCallsScenario({ batch: 1_000, calls: 3 }),
    limits: { failed: 2_000, p99: 24 },
  },
  '30,000 that each fail once': {
    scenario: createRepeatedCallsScenario({ batch: 30_000, calls: 2 }),
    limits: { failed: 30_000, p99: 1.5 },
  },
};

/** The scenarios of the main table, on which the peers are tuned. */
export const MAIN_SCENARIOS = [
  'outage of 30 s',
  'outage, 50 processes',
  'collapse after a 5 s stall',
  '3,000 at 200/s',
  'pool of 100 at 100/s',
  '2,000 calls of 5 s at 10/s',
  'quota, with Retry-After',
  'healthy batch',
  'flaky 30%',
  'flaky 70%',
  '20% can never succeed',
];
