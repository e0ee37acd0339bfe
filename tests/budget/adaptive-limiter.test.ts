import { AdaptiveLimiter, type InFlightSample } from '../../src/budget/adaptive/adaptive-limiter.js';
import { seeded } from '../support/random.cjs';
import { expectBetween, createSteadyDriver } from './driver.js';
import { type SampleLabel, toResult } from './sample-labels.js';
import { times } from './scenario.js';

/** Sends a call and ends it in the same instant. */
function recordSamples(limiter: AdaptiveLimiter, label: SampleLabel, count = 1, now = 0, attempt = 1) {
  for (let call = 0; call < count; call++)
    limiter.record(limiter.acquire(attempt, true, now), toResult(label), now);
}

function createDownLimiter() {
  const limiter = new AdaptiveLimiter(2);
  // A further sample would be charged to the limit, and delay the first probe.
  recordSamples(limiter, 'dropped', 8);
  return limiter;
}

describe('the start of limiting', () => {
  test('takes ten failures more than successes, and successes are not saved up', () => {
    const limiter = new AdaptiveLimiter(2);
    recordSamples(limiter, 'success', 100);
    recordSamples(limiter, 'dropped', 5);
    recordSamples(limiter, 'success');
    recordSamples(limiter, 'dropped', 5);
    expect(limiter.state).toBe('healthy');
    expect(limiter.getDelay(0)).toBe(0);
    recordSamples(limiter, 'dropped');
    expect(limiter.state).toBe('limited');
  });

  test('calls in flight are assumed to succeed', () => {
    const limiter = new AdaptiveLimiter(2);
    times(100, () => {
      limiter.acquire(1, true, 0);
      recordSamples(limiter, 'dropped');
    });
    expect(limiter.state).toBe('healthy');
  });

  test('but not when a success would have come by now', () => {
    const limiter = new AdaptiveLimiter(2);
    recordSamples(limiter, 'success');
    const hanging = times(100, () => limiter.acquire(1, true, 0));
    for (const call of hanging.filter(({ sequenceNumber }) => sequenceNumber % 10 === 0))
      limiter.record(call, toResult('dropped'), 1_000);
    expect(limiter.state).toBe('down');
  });

  test("while others are successful, a run's failures after its first don't count", () => {
    const limiter = new AdaptiveLimiter(2);
    recordSamples(limiter, 'dropped', 20, 0, 2);
    recordSamples(limiter, 'success');
    recordSamples(limiter, 'dropped', 7);
    expect(limiter.state).toBe('healthy');
  });

  test('a service that has just succeeded is down only after a second of silence', () => {
    const limiter = new AdaptiveLimiter(2);
    recordSamples(limiter, 'success');
    recordSamples(limiter, 'dropped', 12, 999);
    expect(limiter.state).toBe('limited');
    expect(limiter.isProbing).toBe(true);
    recordSamples(limiter, 'dropped', 1, 1_000);
    expect(limiter.state).toBe('down');
  });
});

describe('probing', () => {
  test('starts at the given rate for a short queue, and sooner for a long one', () => {
    const getDelayWith = (waiting: number) => {
      const limiter = createDownLimiter();
      limiter.pendingCount = waiting;
      return limiter.getDelay(0);
    };
    expect([0, 20].map(getDelayWith)).toEqual([500, 500]);
    expectBetween(getDelayWith(300), 50, 300);
    expect(getDelayWith(3_000)).toBeLessThan(getDelayWith(300));
  });

  test('slows to the given rate within seconds, however long the queue', () => {
    const limiter = createDownLimiter();
    limiter.pendingCount = 1e6;
    recordSamples(limiter, 'dropped', 1, 3_010);
    expectBetween(limiter.getDelay(3_000), 125, 450);
    recordSamples(limiter, 'dropped', 1, 9_010);
    expect(limiter.getDelay(9_010)).toBe(500);
  });

  test('the success of a call from before the outage ends nothing', () => {
    const limiter = new AdaptiveLimiter(2);
    const old = limiter.acquire(1, true, 0);
    recordSamples(limiter, 'dropped', 10);
    limiter.record(old, toResult('success'), 10);
    expect(limiter.state).toBe('down');
  });

  test('a probe that outlasts the failures by far counts as successful, once', () => {
    const limiter = createDownLimiter();
    const probe = limiter.acquire(1, true, 500);
    limiter.getDelay(1_499);
    expect(limiter.state).toBe('down');
    limiter.getDelay(1_500);
    limiter.record(probe, toResult('dropped'), 1_600);
    expect(limiter.state).toBe('limited');
    expect(limiter.lastSuccessAt).toBe(1_500);
    expect(limiter.inFlightCount).toBe(0);
  });

  test('a limit that no run has used for five seconds is removed, unless a run is queued', () => {
    const limiter = createDownLimiter();
    recordSamples(limiter, 'success', 1, 510);
    limiter.removeUnusedLimit(5_509);
    limiter.pendingCount = 1;
    limiter.removeUnusedLimit(5_510);
    expect(limiter.state).toBe('limited');
    limiter.pendingCount = 0;
    limiter.removeUnusedLimit(5_510);
    expect(limiter.state).toBe('healthy');
  });
});

describe('a cooldown', () => {
  function throttle(limiter: AdaptiveLimiter, retryAfter: number, count = 1, now = 0) {
    times(count, () => {
      limiter.record(limiter.acquire(1, true, now), toResult('throttled', retryAfter), now);
    });
    return limiter;
  }

  test.each([
    ['success', 3_000],
    ['ignored', 3_000],
    ['dropped', 0],
  ] as const)('goes by the retry-after delay: after "%s", %d ms', (label, retryAfter) => {
    const limiter = throttle(new AdaptiveLimiter(2), 3_000);
    recordSamples(limiter, label);
    expect(limiter.retryAfter).toBe(retryAfter);
  });

  test('does not start with a few rejections, or while others are successful', () => {
    const limiter = throttle(new AdaptiveLimiter(2), 3_000, 3);
    expect(limiter.isCoolingDown(0)).toBe(false);
    times(10, () => {
      recordSamples(limiter, 'success');
      throttle(limiter, 3_000, 3);
    });
    expect(limiter.state).toBe('limited');
    expect(limiter.isCoolingDown(0)).toBe(false);
  });

  test('does not start with an outage that has no retry-after delay', () => {
    expect(createDownLimiter().cooldownEndsAt).toBe(-Infinity);
  });

  test('holds every call for the retry-after delay, once everyone is rejected', () => {
    const limiter = throttle(new AdaptiveLimiter(2), 3_000, 10, 1_000);
    expect(limiter.cooldownEndsAt).toBe(4_000);
    expect([1_000, 3_999, 4_000].map((now) => limiter.getDelay(now))).toEqual([3_000, 1, 0]);
    expect([3_999, 4_000].map((now) => limiter.isCoolingDown(now))).toEqual([true, false]);
  });

  test('is lengthened by a later rejection, but never shortened', () => {
    const limiter = throttle(new AdaptiveLimiter(2), 3_000, 10);
    expect(throttle(limiter, 100, 1, 500).cooldownEndsAt).toBe(3_000);
    expect(throttle(limiter, 3_000, 1, 500).cooldownEndsAt).toBe(3_500);
  });

  test('is ended by a success', () => {
    const limiter = throttle(new AdaptiveLimiter(2), 30_000, 10);
    recordSamples(limiter, 'success', 1, 100);
    expect(limiter.isCoolingDown(100)).toBe(false);
    expect(limiter.getDelay(100)).toBeLessThan(1_000);
  });

  test('but not by the success of a call from before the rejections', () => {
    const limiter = new AdaptiveLimiter(2);
    const old = limiter.acquire(1, true, 0);
    throttle(limiter, 3_000, 10).record(old, toResult('success'), 100);
    expect(limiter.cooldownEndsAt).toBe(3_000);
  });

  test('is reason to hold calls back while it lasts, though the service is not yet down', () => {
    const limiter = new AdaptiveLimiter(2);
    recordSamples(limiter, 'success');
    expect(throttle(limiter, 3_000, 10).state).toBe('limited');
    expect([2_999, 3_000].map((now) => limiter.isUnconfirmed(now))).toEqual([false, true]);
  });
});

test('holding calls back is unconfirmed until the service is down, or slowing down has helped', () => {
  expect(createDownLimiter().isUnconfirmed(0)).toBe(false);
  const driver = createSteadyDriver(100);
  driver.sample('x.');
  expect(driver.limiter.isUnconfirmed(driver.now)).toBe(true);
  driver.sample('.');
  expect(driver.limiter.isUnconfirmed(driver.now)).toBe(false);
});

/** Given the time of a call, says how it ends and when. */
type Service = (now: number) => { label: SampleLabel; duration: number };

/** Keeps a limiter that has just recovered busy for `seconds`, and counts what happens in the second half. */
function drive(service: Service, seconds: number, max = 20_000) {
  const limiter = createDownLimiter();
  limiter.pendingCount = 1_000;
  const ending = new Map<number, { call: InFlightSample; label: SampleLabel }[]>();
  const counts = { success: 0, dropped: 0 };
  let sent = 0;
  let now = 0;
  // Long simulations are slow ones, for which a coarser tick will do.
  const tick = seconds > 60 ? 10 : 1;
  for (; now < seconds * 1_000 && sent < max; now += tick) {
    for (const { call, label } of ending.get(now) ?? []) {
      limiter.record(call, toResult(label), now);
      if (now >= seconds * 500) counts[label === 'success' ? 'success' : 'dropped']++;
    }
    for (; sent < max && limiter.getDelay(now) === 0; sent++) {
      const { label, duration } = service(now);
      const endsAt = now + tick * Math.ceil(duration / tick);
      if (!ending.has(endsAt)) ending.set(endsAt, []);
      ending.get(endsAt)!.push({ call: limiter.acquire(1, true, now), label });
    }
  }
  const goodput = counts.success / (seconds / 2);
  return { goodput, waste: counts.dropped / (counts.success + counts.dropped), endedAt: now };
}

function createLimitedService(
  limitAt: (now: number) => number,
  duration: number,
  refusalTakes = duration,
): Service {
  let tokens = 0;
  let filledAt = 0;
  return (now) => {
    tokens = Math.min(Math.max(3, limitAt(now) / 10), tokens + ((now - filledAt) * limitAt(now)) / 1_000);
    filledAt = now;
    if (tokens < 1) return { label: 'dropped', duration: refusalTakes };
    tokens--;
    return { label: 'success', duration };
  };
}

describe('finding the rate limit', () => {
  test.each([
    [1, 20, 200, 0.3],
    [10, 3_000, 80, 0.2],
    [100, 20, 20, 0.1],
    [1_000, 100, 10, 0.1],
  ])('of a limit of %d a second, with calls of %d ms', (limit, duration, seconds, maxWaste) => {
    const { goodput, waste } = drive(
      createLimitedService(() => limit, duration, 10),
      seconds,
    );
    expect(goodput).toBeGreaterThan(0.9 * limit);
    expect(waste).toBeLessThan(maxWaste);
  });

  test.each([
    [400, 40],
    [40, 400],
  ])('of a limit that goes from %d to %d a second', (before, later) => {
    // One simulation depends on the phase of the rate's cycle at the change, so this checks the medians.
    const results = times(15, (index) =>
      drive(
        createLimitedService((now) => (now < 4_600 + 50 * index ? before : later), 20),
        20,
      ),
    );
    const getMedian = (values: number[]) => values.toSorted((a, b) => a - b)[7];
    expect(getMedian(results.map(({ goodput }) => goodput))).toBeGreaterThan(0.9 * later);
    expect(getMedian(results.map(({ waste }) => waste))).toBeLessThan(0.15);
  });

  test('of a limit whose excess calls hang', () => {
    const { goodput, waste } = drive(
      createLimitedService(() => 200, 20, 2_000),
      30,
    );
    expect(goodput).toBeGreaterThan(160);
    expect(waste).toBeLessThan(0.2);
  });

  test('of a service that queues its calls, by their latency alone', () => {
    let freeAt = 0;
    const { goodput, waste } = drive((now) => {
      freeAt = Math.max(freeAt, now) + 5;
      const duration = freeAt - now + 45;
      return duration > 1_000 ? { label: 'dropped', duration: 1_000 } : { label: 'success', duration };
    }, 20);
    expect(goodput).toBeGreaterThan(185);
    expect(waste).toBe(0);
  });

  test.each([
    [0, 1_000],
    [0.2, 3_000],
    [0.5, 10_000],
    [0.7, 20_000],
  ])('where %d of the calls fail whatever the load, 5,000 are out within %d ms', (share, limit) => {
    const random = seeded(1);
    const service: Service = () => ({ label: random() < share ? 'dropped' : 'success', duration: 20 });
    expect(drive(service, 60, 5_000).endedAt).toBeLessThan(limit);
  });

  test('successes that have become slower whatever the load are accepted', () => {
    const service: Service = (now) => ({ label: 'success', duration: now < 400 ? 20 : 300 });
    expect(drive(service, 60, 5_000).endedAt).toBeLessThan(15_000);
  });
});
