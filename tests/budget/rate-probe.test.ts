import { Driver, expectBetween, createFailureScript, expectNear, createSteadyDriver } from './driver.js';
import { times } from './scenario.js';

/** Runs these samples, the last one over and over, until the probe that the first one starts is over. */
function runProbe(driver: Driver, ...scripts: string[]) {
  const { rate } = driver;
  let probeRounds = -1;
  do driver.sample(scripts[Math.min(++probeRounds, scripts.length - 1)]!);
  while (driver.limiter.isProbing && probeRounds < 9);
  return { probeRounds, factor: driver.rate / rate, hasHelped: driver.limiter.isOverloadConfirmed };
}

const fast = () => createSteadyDriver(400, { probes: 2 });

/** A limiter that has found that 9 of 19 calls succeed, whatever the rate limit. */
function flaky() {
  const driver = fast();
  runProbe(driver, 'x.');
  return driver;
}

/** Lets the rate limit be removed, after an idle period. */
function recovered(driver: Driver) {
  driver.finish().now += 10_000;
  expect(driver.removeUnusedLimit()).toBe('healthy');
  return driver.runScript('.');
}

describe('a sample', () => {
  test.each([
    ['two stray failures', createFailureScript(2)],
    ['plain 500s', '.e'],
    ['failed retries', '.X'],
    ['a 429 and then 503s', 't' + '.x'.repeat(30)],
    ['successes that take just twice as long', 'o'],
  ])('is good with %s', (_, script) => {
    expect(createSteadyDriver(25).sample(script).factor).toBeGreaterThan(1);
  });

  test.each([
    ['three failures', createFailureScript(3), false, 16 / 19],
    ['five failures, which close it early', 'x.', true, 4 / 9],
    ['429s', 't.', true, 4 / 9],
    ['a 429 and then timeouts', 't.h.h.h.h.', true, 4 / 9],
    ['first tries that fail and retries that are successful', 'xr', true, 4 / 9],
    ['successes that take over twice as long', 's', false, 1],
  ])(
    'with %s is followed by a probe round just below the rate of successes',
    (_, script, closesEarly, share) => {
      const driver = createSteadyDriver(25);
      const { calls, factor } = driver.sample(script);
      expect(calls < 15).toBe(closesEarly);
      expectBetween(factor / share, 0.85, 0.99);
      expect(driver.limiter.isProbing).toBe(true);
    },
  );

  test('a 429 excuses other failures for only a minute', () => {
    const { limiter, now } = new Driver().runScript('t');
    expect([59_999, 60_000].map((age) => limiter.isThrottling(now + age))).toEqual([true, false]);
  });

  test('in which every call fails decreases the rate limit deeply, but does not stop it', () => {
    expectBetween(createSteadyDriver(400).sample('x').factor, 0.1, 0.4);
  });

  test('decreases the rate limit less deeply where probes are frequent', () => {
    const [frequent, rare] = [400, 2].map((probes) => {
      const driver = createSteadyDriver(400, { probes });
      const { rate } = driver;
      driver.sample('x');
      driver.sample(createFailureScript(16));
      return driver.rate / rate;
    });
    expectBetween(frequent!, 1.1 * rare!, 0.2);
  });

  test('is not judged by an instant, however many of its calls fail', () => {
    const driver = createSteadyDriver(100);
    for (const letter of 'x.'.repeat(7)) driver.end(driver.push(), letter);
    // The burst has consumed 14 permits in advance, each of 10 ms.
    expect(driver.limiter.getDelay(driver.now)).toBeCloseTo(150);
    expect(driver.limiter.isProbing).toBe(false);
  });

  test('whose failures come first decreases the rate limit at once, and the probe round waits for its successes', () => {
    const driver = createSteadyDriver(100, { latency: 500 });
    const calls = times(25, () => driver.send());
    for (const call of calls.slice(0, 5)) driver.end(call, 'x');
    driver.send();
    const { rate, limiter } = driver;
    expectBetween(rate, 65, 80);
    driver.runScript('x.'.repeat(20));
    expect(driver.rate).toBeCloseTo(rate);
    expect(limiter.isProbing).toBe(false);
    expect(limiter.justifiesMissingDeadline(5_000)).toBe(true);
    for (const call of calls.slice(5)) driver.end(call, '.');
    expect(limiter.isProbing).toBe(true);
    driver.sample('.');
    expect(limiter.isOverloadConfirmed).toBe(true);
  });
});

describe('where slowing down helps', () => {
  test('the rate limit goes on at the rate of successes, and grows from a small step', () => {
    const driver = fast();
    times(4, () => driver.sample('.'));
    expect(runProbe(driver, 'x.', '.')).toEqual({
      probeRounds: 1,
      factor: expectNear(4 / 9),
      hasHelped: true,
    });
    expectBetween(driver.sample('.').factor, createSteadyDriver(400).sample('.').factor + 0.001, 1.1);
  });

  test('slow start is over', () => {
    const driver = new Driver().sendBurst(200, '.').recover().runScript('xxxxx').runScript('.'.repeat(21));
    const { rate } = driver;
    expect(driver.limiter.isOverloadConfirmed).toBe(true);
    expect(driver.runScript('...').rate).toBeCloseTo(rate);
  });

  test('probe rounds go on while each gets half-way to what a limit would explain', () => {
    const scripts = ['x', createFailureScript(15), createFailureScript(8), createFailureScript(3), '.'];
    expect(runProbe(createSteadyDriver(1_500, { probes: 2 }), ...scripts)).toMatchObject({
      probeRounds: 4,
      hasHelped: true,
    });
  });

  test.each([
    [5, 'x.', 'x.', true],
    [6, 'x.', 'x.', false],
    [13, 'x', createFailureScript(17), true],
    [15, 'x', createFailureScript(17), false],
  ])(
    'a probe round with %d failures in 19 after "%s" and "%s" is half-way: %s',
    (failures, bad, next, isHalfWay) => {
      const driver = createSteadyDriver(1_500, { probes: 2 });
      for (const script of [bad, next, createFailureScript(failures)]) driver.sample(script);
      expect(driver.limiter.isProbing).toBe(isHalfWay);
    },
  );

  test('successes that are quick again show it too', () => {
    expect(runProbe(createSteadyDriver(25), 's', '.')).toEqual({
      probeRounds: 1,
      factor: expectNear(1),
      hasHelped: true,
    });
  });

  test('a probe round that has no failures but is slow takes another', () => {
    expect(runProbe(createSteadyDriver(40), 'x.', 's', '.').probeRounds).toBe(2);
  });

  test('a small probe round confirms no overload', () => {
    expect(runProbe(createSteadyDriver(10), 'x.', '.')).toMatchObject({ probeRounds: 1, hasHelped: false });
  });

  test('a probe round in which no call shows anything leaves the rate limit a number', () => {
    expect(runProbe(createSteadyDriver(10), 'x.', '-').factor).toBeCloseTo(4 / 9);
  });

  test('a confirmed overload outlasts an outage, but not a return to health', () => {
    const driver = fast();
    runProbe(driver, 'x.', '.');
    expect(driver.recover().runScript('.').limiter.isOverloadConfirmed).toBe(true);
    driver.now += 10_000;
    expect(driver.removeUnusedLimit()).toBe('healthy');
    expect(driver.limiter.isOverloadConfirmed).toBe(false);
  });
});

describe('where slowing down does not help', () => {
  test.each([
    ['503s', 'x.', 2],
    ['429s', 't.', 3],
  ])('%s become the baseline, and the rate limit is given back', (_, script, probeRounds) => {
    const driver = fast();
    const { factor, ...finding } = runProbe(driver, script);
    expect(finding).toEqual({ probeRounds, hasHelped: false });
    expectBetween(factor, 0.85, 1.001);
    expectBetween(driver.limiter.baseline.successRate, 0.45, 0.55);
  });

  test('no more than the old rate limit is given back', () => {
    expect(runProbe(fast(), createFailureScript(4), 'x.').factor).toBeCloseTo(1);
  });

  test('what was known of the success rate is discarded', () => {
    const driver = fast();
    runProbe(driver, 'x.', '.');
    runProbe(driver, 'x.');
    expect(driver.limiter.baseline.successRate).toBeCloseTo(flaky().limiter.baseline.successRate);
  });

  test('slow successes become the baseline', () => {
    const driver = createSteadyDriver(25);
    expect(runProbe(driver, 's')).toEqual({ probeRounds: 2, factor: expectNear(1), hasHelped: false });
    expect(driver.sample('s').factor).toBeGreaterThan(1);
  });

  test('a good probe round that is no clear gain keeps the decrease after 429s, and gives part of it back after 503s', () => {
    const after = (letter: string) =>
      runProbe(
        fast(),
        createFailureScript(3).replaceAll('x', letter),
        createFailureScript(2).replaceAll('x', letter),
      );
    const [throttled, unavailable] = [after('t'), after('x')];
    expect(throttled).toMatchObject({ probeRounds: 1, hasHelped: true });
    expect(unavailable).toMatchObject({ probeRounds: 1, hasHelped: false });
    expectBetween(throttled.factor, 0.85, 0.97);
    expectBetween(unavailable.factor, throttled.factor + 0.01, 0.99);
  });
});

describe('on a service that is known to be flaky', () => {
  test('a sample has as many more calls as it takes for the same successes', () => {
    const usual = fast().sample('.');
    const { calls, factor } = flaky().sample('x.');
    expectBetween(calls / usual.calls, 1.8, 2.4);
    expect(factor).toBeCloseTo(usual.factor, 3);
  });

  test('but only up to a point', () => {
    const driver = fast();
    runProbe(driver, 'xxxx.');
    // Twenty successes would take a hundred calls.
    expectBetween(driver.sample('xxxx.').calls, 45, 80);
  });

  test.each([
    [27, false],
    [28, true],
  ])('%d failures in 41 are over two standard deviations too many: %s', (failures, isBad) => {
    const script = times(41, (index) => (((index + 1) * failures) % 41 < failures ? 'x' : '.')).join('');
    expect(flaky().sample(script).factor < 1).toBe(isBad);
  });

  test('it takes more failures to close a sample early', () => {
    expectBetween(flaky().sample('xxxxxxx.').calls / fast().sample('xxxxxxx.').calls, 2.5, 4.5);
  });

  test('a probe round need only get half-way to the usual success rate', () => {
    expect(runProbe(flaky(), 'xxxxxxx.', 'x.')).toMatchObject({ probeRounds: 1, hasHelped: true });
  });

  test('it takes about twice as many failures to start limiting, where half of the calls fail', () => {
    const driver = recovered(flaky());
    expect(driver.runScript('xxxxxxx.'.repeat(4)).limiter.state).toBe('healthy');
    expect(driver.runScript('xxxxxxx.'.repeat(2)).limiter.state).toBe('limited');
  });

  test('a success makes up for more failures', () => {
    expect(recovered(flaky()).runScript('xxx.').limiter.hasNoRecentFailures).toBe(true);
    expect(recovered(flaky()).runScript('xxxx.').limiter.hasNoRecentFailures).toBe(false);
  });

  test('each success in slow start counts about double, where half of the calls fail', () => {
    const gain = (driver: Driver) => {
      const { rate } = driver.sendBurst(200, '.').recover();
      return driver.runScript('.').rate - rate;
    };
    expectBetween(gain(recovered(flaky())) / gain(new Driver()), 1.7, 2.5);
  });
});

test('slow successes make a probe round take longer, so that it justifies missing only a later deadline', () => {
  const driver = createSteadyDriver(100, { latency: 300 });
  driver.sample('x.');
  expect([600, 950].map((timeLeft) => driver.limiter.justifiesMissingDeadline(timeLeft))).toEqual([
    false,
    true,
  ]);
});

test('a healthy service justifies missing no deadline', () => {
  expect(new Driver().limiter.justifiesMissingDeadline(10_000)).toBe(false);
});

describe('a rate limit justifies missing a deadline', () => {
  test.each([
    ['not if nothing has been cut', 100, [], 10_000, false],
    ['during a probe round that will be over in time', 100, ['x.'], 600, true],
    ['not during a probe round that will end too late', 100, ['x.'], 350, false],
    ['once slowing down has helped', 100, ['x.', '.'], 1, true],
    ['not where a sample takes a second', 40, ['x.', '.'], 10_000, false],
  ])('%s', (_, rate, scripts, timeLeft, isWorthIt) => {
    const driver = createSteadyDriver(rate);
    for (const script of scripts) driver.sample(script);
    expect(driver.limiter.justifiesMissingDeadline(timeLeft)).toBe(isWorthIt);
  });
});
