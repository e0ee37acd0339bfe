import { Driver, expectBetween } from './driver.js';
import { toResult } from './sample-labels.js';
import { times } from './scenario.js';

describe('a sequence of consecutive failures', () => {
  const shortest = () => new Driver().failUntilOutage();

  test('is an outage after a handful of first tries, or several times as many second tries', () => {
    expectBetween(shortest(), 5, 11);
    expect(new Driver().runScript('X'.repeat(3 * shortest())).limiter.state).toBe('healthy');
    expect(new Driver().runScript('X'.repeat(5 * shortest())).limiter.state).toBe('down');
  });

  test('is neither lengthened nor broken by calls that show nothing', () => {
    expect(new Driver().runScript('ee---e').failUntilOutage()).toBe(shortest() - 3);
  });

  test.each([
    ['longer where streaks are usual', 'eee.'.repeat(100), 3, 5],
    ['short again once they are rare', 'eee.'.repeat(100) + '.'.repeat(100), 0.9, 1.3],
    ['only a little longer after one long outage', 'e'.repeat(100) + '.', 1.3, 2.5],
  ])('must be %s', (_, history, min, max) => {
    expectBetween(new Driver().runScript(history).failUntilOutage() / shortest(), min, max);
  });

  test('must be shorter where late successes show that failures only come back sooner', () => {
    const driver = new Driver();
    const late = times(100, () => driver.push());
    driver.runScript('eee.'.repeat(100));
    for (const call of late) driver.end(call, '.');
    expectBetween(driver.failUntilOutage() / shortest(), 0.9, 1.3);
  });

  test('leaves out calls that were sent before the latest successful one', () => {
    const driver = new Driver();
    const [oldest, ...old] = times(20, () => driver.push());
    driver.runScript('.').end(oldest!, '.');
    for (const call of old) driver.end(call, 'e');
    expect(driver.failUntilOutage()).toBe(shortest());
  });

  test('is broken by the success of a call between its failures', () => {
    const driver = new Driver().runScript('eee');
    const call = driver.push();
    driver.runScript('eee').end(call, '.');
    expect(driver.limiter.hasNoRecentFailures).toBe(true);
  });

  test.each([
    [200, false],
    [201, true],
  ])(
    'with calls in flight between its failures, %d ms old where successes take 100, is an outage: %s',
    (age, isOutage) => {
      const driver = new Driver().sendBurst(20, '.', 100).runScript('e');
      times(3, () => driver.push());
      driver.now += age;
      expect(driver.runScript('e'.repeat(8)).limiter.isProbing).toBe(isOutage);
    },
  );

  test('before any success, takes a failure more for each call in flight between its failures, up to a point', () => {
    const extraFailures = (inFlight: number) => {
      const driver = new Driver().runScript('e');
      times(inFlight, () => driver.push());
      driver.now += 10_000;
      return 1 + driver.failUntilOutage() - shortest();
    };
    expect(extraFailures(5)).toBe(5);
    expectBetween(extraFailures(500), 40, 180);
  });
});

describe('failures among successes', () => {
  test.each([
    ['503s', 'xx.', 'limited'],
    ['429s', 'tt.', 'limited'],
    ['timeouts', 'hh.', 'limited'],
    ['plain 500s', 'ee.', 'healthy'],
    ['failed retries', 'XX.', 'healthy'],
    ['503s from a service that throttles', 'txx.', 'healthy'],
  ])('two %s ("%s") for each success leave it %s', (_, script, state) => {
    const { limiter } = new Driver().runScript(script.repeat(10));
    expect(limiter.state).toBe(state);
    expect(limiter.isProbing).toBe(false);
  });

  test('are discarded when the rate limit is removed', () => {
    const driver = new Driver().runScript('xx.'.repeat(9));
    driver.now += 10_000;
    expect(driver.removeUnusedLimit()).toBe('healthy');
    expect(driver.limiter.hasNoRecentFailures).toBe(true);
  });

  test.each([
    ['..', true],
    ['x.', true],
    ['xx.', false],
    ['.e', false],
    ['eeeeeeee.', false],
  ])('after "%s", nothing is left of them: %s', (script, isCalm) => {
    expect(new Driver().runScript(script).limiter.hasNoRecentFailures).toBe(isCalm);
  });
});

describe('in an outage', () => {
  test('there is one probe at a time, and calls from before it are none', () => {
    const driver = new Driver(10).sendBurst(20, '.').recover();
    driver.now += 1_000;
    const bypass = times(20, () => driver.limiter.acquire(1, false, driver.now));
    const old = driver.push();
    for (const call of bypass) driver.limiter.record(call, toResult('server-error'), driver.now);
    expect(driver.limiter.state).toBe('down');
    expect(driver.limiter.getDelay(driver.now)).toBeLessThanOrEqual(100);
    driver.end(old, 'e');
    driver.send();
    expect(driver.limiter.getDelay(driver.now)).toBeCloseTo(1_000);
  });

  test('probes overlap until the service is called down', () => {
    const driver = new Driver(10).runScript('.' + 'e'.repeat(8));
    driver.send();
    expect(driver.limiter.getDelay(driver.now)).toBeCloseTo(100);
  });

  test.each([
    ['a second at least', 'e', 100, 1_000],
    ['four times as long as a failure', 'e', 2_000, 8_000],
    ['four times as long as a success', '.', 3_000, 12_000],
    ['a minute at most', 'e', 30_000, 60_000],
  ])('a probe is waited for %s', (_, letter, duration, wait) => {
    const driver = new Driver().sendBurst(8, letter, duration);
    driver.now += 1_000;
    driver.failUntilOutage();
    driver.send();
    expect(driver.limiter.getDelay(driver.now)).toBeCloseTo(wait);
  });

  test('but no longer for slow calls that showed nothing', () => {
    const driver = new Driver().runScript('eeeeeeee').sendBurst(8, '-', 30_000);
    driver.send();
    expect(driver.limiter.getDelay(driver.now)).toBeCloseTo(1_000);
  });

  test('a look at the state is enough to notice that a probe has outlasted that', () => {
    const driver = new Driver().runScript('eeeeeeee');
    driver.send();
    driver.now += 1_000;
    expect(driver.removeUnusedLimit()).toBe('limited');
  });

  test('the late end of a probe that has outlasted it is not counted again', () => {
    const driver = new Driver().runScript('eeeeeeee');
    const probe = driver.send();
    driver.now += 1_000;
    driver.removeUnusedLimit();
    driver.end(probe, 't');
    expect(driver.limiter.isThrottling(driver.now)).toBe(false);
  });

  test('a probe that shows nothing does not get the service called down', () => {
    const driver = new Driver().runScript('.eeeeeeee');
    driver.now += 1_000;
    expect(driver.runScript('-').limiter.state).toBe('limited');
  });

  test('no lull ends it', () => {
    const driver = new Driver().runScript('eeeeeeee');
    driver.now += 50_000;
    expect(driver.removeUnusedLimit()).toBe('down');
  });
});

describe('the usual latency', () => {
  test('follows the successes of a healthy service', () => {
    const { limiter } = new Driver().sendBurst(50, '.', 100).sendBurst(300, '.', 400);
    expect(limiter.baseline.latency).toBeCloseTo(400, -1);
  });

  test('is taken from only the first twenty successes of one that is not', () => {
    const driver = new Driver().runScript('eeeeeeee').sendBurst(20, '.', 100).sendBurst(10, '.', 150);
    expect(driver.limiter.baseline.latency).toBeCloseTo(100);
  });
});
