import { Baseline } from '../../src/budget/adaptive/baseline.js';
import { AdaptiveRate } from '../../src/budget/adaptive/adaptive-rate.js';
import { Driver, expectBetween, createSteadyDriver } from './driver.js';
import { toResult } from './sample-labels.js';
import { times } from './scenario.js';

describe('slow start begins at', () => {
  test('the rate of successes before the outage', () => {
    expect(new Driver().sendBurst(200, '.').recover().rate).toBeCloseTo(100);
  });

  test('a rate in which older successes count for less', () => {
    const getRateAfter = (pause: number) => {
      const driver = new Driver().sendBurst(200, '.');
      driver.now += pause;
      return driver.runScript('.').recover().rate;
    };
    expectBetween(getRateAfter(2_000), 15, 70);
    expect(getRateAfter(4_000)).toBeLessThan(getRateAfter(2_000));
  });

  test('at most two calls in a round trip after timeouts, and fewer for a short queue', () => {
    const getRateWith = (waiting: number) => {
      const driver = new Driver().sendBurst(200, '.', 100).runScript('hhhhhhhh');
      driver.limiter.pendingCount = waiting;
      return driver.runScript('.').rate;
    };
    expectBetween(getRateWith(300), 6, 20);
    expectBetween(getRateWith(1), 2, getRateWith(300));
  });

  test('the old rate, if the timeouts came before the outage', () => {
    const driver = new Driver().runScript('h');
    driver.now += 1;
    expect(driver.sendBurst(200, '.').recover().rate).toBeCloseTo(100);
  });

  test('two calls in a round trip, where there was no outage and few calls were successful', () => {
    const driver = new Driver().sendBurst(20, '.', 100).runScript('xxxxx.xxxxxx');
    expect(driver.rate).toBeCloseTo(2_000 / driver.limiter.baseline.latency);
  });
});

describe('in slow start', () => {
  /** What one success adds to a rate limit of 100 a second. */
  function gain({ waiting = 10_000, toAnswer = 100, toFail = 0 }) {
    const driver = new Driver().sendBurst(200, '.', toAnswer).sendBurst(20, 'e', toFail).runScript('.');
    driver.limiter.pendingCount = waiting;
    const { rate } = driver;
    return driver.runScript('.').rate - rate;
  }

  test.each([200, 1_000])('the rate about doubles in a round trip of %d ms', (toAnswer) => {
    const successesInRoundTrip = toAnswer / 10;
    expectBetween(100 + successesInRoundTrip * gain({ toAnswer }), 170, 300);
  });

  test('a long queue accelerates faster than a short one', () => {
    expect(gain({ waiting: 10_000 })).toBeGreaterThan(gain({ waiting: 150 }));
    expect(gain({ waiting: 150 })).toBeGreaterThan(gain({ waiting: 1 }));
  });

  test('but even a queue of one accelerates, and no queue is long enough to accelerate without caution', () => {
    expect(gain({ waiting: 1 })).toBeGreaterThan(gain({}) / 10);
    expect(gain({ waiting: 1e6 })).toBeCloseTo(gain({ waiting: 1e4 }));
  });

  test('slow failures delay slow start as much as slow successes do', () => {
    expect(gain({ toFail: 1_000 })).toBeLessThan(gain({}) / 3);
    expect(gain({ toFail: 1_000 })).toBeCloseTo(gain({ toAnswer: 1_000 }));
  });

  /** The rate limit after each of four successes, once timeouts have stopped the service. */
  function getRatesAfterTimeouts(waiting: number, inFlight: number) {
    const driver = new Driver().sendBurst(200, '.', 100).sendBurst(20, 'h');
    driver.limiter.pendingCount = waiting;
    times(inFlight, () => driver.limiter.acquire(1, false, driver.now));
    return times(4, () => driver.runScript('.').rate);
  }

  test('calls in flight count as queued', () => {
    expect(getRatesAfterTimeouts(0, 300)).toEqual(getRatesAfterTimeouts(300, 0));
  });

  test('no single success comes near to doubling a low rate limit', () => {
    const rates = getRatesAfterTimeouts(300, 0);
    for (const [index, rate] of rates.slice(1).entries()) expectBetween(rate / rates[index]!, 1.1, 1.7);
  });

  test.each(['x', 'e', '-'])('a call that ends with "%s" leaves the rate limit alone', (letter) => {
    expect(new Driver().sendBurst(200, '.').recover().runScript(letter).rate).toBeCloseTo(100);
  });

  test('good samples add nothing to what the successes do', () => {
    const driver = new Driver().sendBurst(200, '.').recover();
    const { rate } = driver;
    const firstGain = driver.runScript('.').rate - rate;
    expect(firstGain).toBeGreaterThan(0);
    expect(driver.runScript('.'.repeat(49)).rate - rate).toBeCloseTo(50 * firstGain);
  });

  test('an outage halves the next slow start, until the service has been healthy again', () => {
    const driver = new Driver().sendBurst(200, '.').recover().runScript('.');
    const { rate } = driver;
    expect(driver.recover().runScript('...').rate).toBeCloseTo(rate / 2);
    expect(driver.removeUnusedLimit()).toBe('healthy');
    expect(driver.sendBurst(400, '.').recover().rate).toBeGreaterThan(200);
  });

  test('but not if no call of that rate limit was successful', () => {
    const driver = new Driver().sendBurst(200, '.').recover();
    driver.end(driver.limiter.acquire(1, false, driver.now), '.');
    expect(driver.recover().rate).toBeCloseTo(100);
  });
});

describe('after slow start', () => {
  test('good samples raise the rate limit by steps that start small and double, until they double the rate limit', () => {
    const driver = createSteadyDriver(100);
    const steps = times(9, () => driver.sample('.').factor - 1);
    expectBetween(steps[0]!, 0.005, 0.06);
    for (const [index, step] of steps.slice(1).entries())
      expect(step).toBeCloseTo(Math.min(2 * steps[index]!, 1), 3);
    expect(steps.at(-1)).toBeCloseTo(1);
  });

  test('small samples start with far larger steps, but none doubles the rate limit', () => {
    const fullStep = createSteadyDriver(100).sample('.').factor - 1;
    const driver = createSteadyDriver(1.2);
    const first = driver.sample('.').factor - 1;
    expect(first).toBeGreaterThan(10 * fullStep);
    expectBetween(driver.sample('.').factor - 1, first, 0.75);
  });

  test('a sample takes about twenty calls', () => {
    expectBetween(createSteadyDriver(100).sample('.').calls, 15, 25);
  });

  test.each([
    ['retries', '..r'],
    ['calls that show nothing', '..-'],
    ['plain 500s', '..e'],
  ])('%s do not help to fill a sample', (_, script) => {
    const { calls } = createSteadyDriver(100).sample('.');
    expectBetween(createSteadyDriver(100).sample(script).calls / calls, 1.35, 1.65);
  });

  test('a low rate limit makes do with a smaller sample, down to a few calls', () => {
    const { calls } = createSteadyDriver(5).sample('.');
    expectBetween(calls, 6, 15);
    expectBetween(createSteadyDriver(1.2).sample('.').calls, 3, calls);
  });

  test('a small sample takes more calls if one has failed', () => {
    expectBetween(
      createSteadyDriver(1.2).sample('x.......').calls / createSteadyDriver(1.2).sample('.').calls,
      1.4,
      3,
    );
  });

  test('a sample of a high rate limit lasts a good part of a round trip, which quicker successes shorten', () => {
    const { calls } = createSteadyDriver(100).sample('.');
    const driver = createSteadyDriver(250, { latency: 200 });
    expectBetween(driver.sample('.').calls, calls, 50);
    expect(driver.sample('.').calls).toBe(calls);
  });

  test.each([
    [9, 10],
    [10, 20],
    [15, 20],
  ])(
    'where successes took 20 ms, a sample whose successes take %d ms leaves that at %d',
    (duration, latency) => {
      const driver = createSteadyDriver(20, { latency: 20 });
      times(20, () => {
        const call = driver.send();
        driver.limiter.record(call, toResult('success'), (driver.now += duration));
      });
      expect(driver.limiter.baseline.latency).toBe(latency);
    },
  );

  test('an evaluation waits for most of the calls, but not for the slowest', () => {
    const driver = createSteadyDriver(100, { latency: 400 });
    const calls = times(20, () => driver.send());
    driver.now += 1;
    driver.send();
    for (const call of calls.slice(0, 12)) driver.end(call, '.');
    expect(driver.rate).toBeCloseTo(100);
    for (const call of calls.slice(12, 18)) driver.end(call, '.');
    expect(driver.rate).toBeGreaterThan(100.5);
  });
});

describe('permits', () => {
  /** How many calls go at once at a rate limit of one in 2 ms, when the timer is so late. */
  function countPermitsAfter(late: number, timerLag = 0) {
    const driver = createSteadyDriver(500).runScript('.');
    driver.now += 2 + late;
    driver.limiter.timerLag = timerLag;
    let sent = 0;
    for (; sent < 500 && driver.limiter.getDelay(driver.now) < 1e-6; sent++) driver.end(driver.push(), '-');
    return sent;
  }

  test('the permits that a late timer missed are made up for', () => {
    expect([0, 4].map((late) => countPermitsAfter(late))).toEqual([1, 3]);
  });

  test.each([
    [0, 6],
    [100, 51],
    [500, 251],
    [900, 251],
  ])('after an idle second and a timer lag of %d ms, %d are available', (timerLag, permitCount) => {
    expect(countPermitsAfter(1_000, timerLag)).toBe(permitCount);
  });

  test.each([
    [1, 200],
    [3, 400],
    [20, 600],
  ])('after %d charged bypasses, the next is due in %d ms', (bypassCount, delay) => {
    const driver = createSteadyDriver(10).runScript('.');
    for (let index = 0; index < bypassCount; index++) driver.end(driver.push(), '-');
    expect(driver.limiter.getDelay(driver.now)).toBeCloseTo(delay);
  });

  test('an uncharged bypass consumes no permit', () => {
    const driver = createSteadyDriver(10).runScript('.');
    driver.limiter.acquire(1, false, driver.now + 50);
    expect(driver.limiter.getDelay(driver.now + 50)).toBeCloseTo(50);
  });

  test('a full window holds the next call until one ends', () => {
    const driver = createSteadyDriver(125, { latency: 32 });
    const calls = [driver.send()];
    while (calls.length < 20 && driver.limiter.getDelay(driver.now) < 10) calls.push(driver.send());
    // A round trip takes four permits.
    expectBetween(calls.length, 4, 10);
    expect(driver.limiter.getDelay(driver.now + 100)).toBeGreaterThan(500);
    driver.end(calls[0]!, '.');
    expect(driver.limiter.getDelay(driver.now + 100)).toBe(0);
  });
});

describe('the window', () => {
  /** How many calls may be in flight, where a success takes 100 ms. */
  function capacity({ perSecond = 100, successRate = 1, toFail = 1 }) {
    const baseline = new Baseline();
    baseline.resetLatency(100);
    baseline.recordSuccessRate(successRate, 100);
    baseline.recordDuration(false, toFail);
    const rate = new AdaptiveRate(baseline, {
      initial: perSecond / 1_000,
      min: 0,
      slowStartThreshold: Infinity,
    });
    let calls = 0;
    while (calls < 1_000 && !rate.isAtInFlightLimit)
      rate.add({ sequenceNumber: ++calls, sentAt: 0, attempt: 1 });
    return calls;
  }

  test('holds the calls of a round trip, with some capacity to spare', () => {
    expectBetween(capacity({}), 12, 25);
  });

  test('lets two calls overlap, however low the rate limit', () => {
    expect(capacity({ perSecond: 0.1 })).toBe(2);
  });

  test('allows for slow failures where they are usual', () => {
    // 25 calls a second that fail after two seconds keep 50 in flight.
    expectBetween(capacity({ successRate: 0.75, toFail: 2_000 }), 55, 125);
  });

  test.each([
    ['slow failures that are not usual', { toFail: 2_000 }],
    ['usual failures that are quick', { successRate: 0.75, toFail: 50 }],
  ])('does not allow for %s', (_, service) => {
    expect(capacity(service)).toBe(capacity({}));
  });
});

describe('a rate limit is removed', () => {
  test.each([
    ['', 'limited'],
    ['.', 'healthy'],
    ['e.', 'healthy'],
    ['x.', 'limited'],
  ])('once its calls are back, if one was successful and none failed: "%s" leaves it %s', (script, state) => {
    expect(createSteadyDriver(100).runScript(script).removeUnusedLimit()).toBe(state);
  });

  test('but not while a call is in flight', () => {
    const driver = createSteadyDriver(100).runScript('.');
    driver.send();
    expect(driver.removeUnusedLimit()).toBe('limited');
  });

  test('whatever became of an uncharged bypass', () => {
    const driver = createSteadyDriver(100).runScript('.');
    driver.end(driver.limiter.acquire(1, false, driver.now), 'x');
    expect(driver.removeUnusedLimit()).toBe('healthy');
  });

  test.each([
    [[30], 'limited'],
    [[30, 30], 'healthy'],
    [[30, 10, 30], 'limited'],
    [[15, 15], 'limited'],
  ])('after two samples in a row at under half of it: gaps of %j ms at 100 a second, %s', (gaps, state) => {
    const driver = createSteadyDriver(100);
    driver.end(driver.push(), 'x');
    for (const gap of gaps) driver.sendAtInterval(19, gap);
    expect(driver.removeUnusedLimit()).toBe(state);
  });

  test('after an idle period of several calls and their permits, where calls are slow', () => {
    const driver = new Driver().sendBurst(20, '.').sendBurst(20, 'e', 3_000).runScript('.');
    driver.now += 7_000;
    expect(driver.removeUnusedLimit()).toBe('limited');
    driver.now += 13_000;
    expect(driver.removeUnusedLimit()).toBe('healthy');
  });

  test('after a longer idle period, where permits are far apart', () => {
    const driver = new Driver(0.1).sendBurst(20, '.', 3_000).sendBurst(20, 'h', 3_000).runScript('.');
    driver.now += 15_000;
    expect(driver.removeUnusedLimit()).toBe('limited');
    driver.now += 25_000;
    expect(driver.removeUnusedLimit()).toBe('healthy');
  });

  test('and a call that is still in flight then counts for what it turns out to be', () => {
    const driver = createSteadyDriver(100).runScript('x');
    driver.sendAtInterval(40, 30);
    const call = driver.send();
    expect(driver.removeUnusedLimit()).toBe('healthy');
    driver.now += 5_000;
    driver.recover();
    driver.end(call, 't');
    expect(driver.limiter.isThrottling(driver.now)).toBe(true);
  });
});
