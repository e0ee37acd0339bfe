import { metrics } from '@opentelemetry/api';
import { type GaugeMetricData, MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { BackOffRunner, ImmediatelyFailingBackoffStrategy, RetryBudget } from '../../src/index.js';
import { observeBudget } from '../../src/otel/index.js';
import { triggerOutage } from '../support/budget.js';
import { clock, settle, useFakeClock } from '../support/clock.js';

useFakeClock();
afterEach(() => metrics.disable());

class PullReader extends MetricReader {
  protected async onForceFlush() {}
  protected async onShutdown() {}
}

function startMetrics() {
  const reader = new PullReader();
  const provider = new MeterProvider({ readers: [reader] });
  async function read(gauge: 'state' | 'waiting') {
    const { resourceMetrics } = await reader.collect();
    const all = resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics as GaugeMetricData[]);
    const found = all.find(({ descriptor }) => descriptor.name === `backoff.budget.${gauge}`);
    return found?.dataPoints.map(({ attributes, value }) => ({ ...attributes, value })) ?? [];
  }
  return { provider, meter: provider.getMeter('own'), read };
}

const createRunnerWithBudget = (budget: RetryBudget) =>
  new BackOffRunner(new ImmediatelyFailingBackoffStrategy(), { budget });

test('the gauges report an outage and the recovery', async () => {
  const { meter, read } = startMetrics();
  const budget = new RetryBudget();
  const runner = createRunnerWithBudget(budget);
  observeBudget(budget, { name: 'payments', meter });
  expect(await read('state')).toEqual([{ 'backoff.name': 'payments', value: 0 }]);

  await settle(triggerOutage(budget));
  const runs = Promise.all([1, 2, 3].map((value) => runner.run(() => value)));
  expect(await read('state')).toMatchObject([{ value: 2 }]);
  expect(await read('waiting')).toEqual([{ 'backoff.name': 'payments', value: 3 }]);

  await clock.tickAsync(500);
  expect(await read('state')).toMatchObject([{ value: 1 }]);

  await settle(runs);
  expect(await read('state')).toMatchObject([{ value: 0 }]);
  expect(await read('waiting')).toMatchObject([{ value: 0 }]);
});

test('only listed keys get a series, and the rest share one with their worst state and their sum', async () => {
  const { meter, read } = startMetrics();
  const budget = new RetryBudget({ minPerSecond: 0 });
  const runner = createRunnerWithBudget(budget);
  observeBudget(budget, { meter, keys: ['eu', 'unused'] });
  const down = ['eu', 'tenant-a', 'tenant-b'];
  await settle(Promise.all(down.map((key) => triggerOutage(budget, key))));
  const healthy = Array.from({ length: 500 }, (_, index) => `tenant-${index}`);
  await Promise.all(healthy.map((budgetKey) => runner.run(() => 1, { budgetKey })));
  const runs = Promise.all(down.map((budgetKey) => runner.run(() => 1, { budgetKey })));

  expect(await read('state')).toEqual([
    { value: 2 },
    { 'backoff.budget.key': 'eu', value: 2 },
    { 'backoff.budget.key': 'unused', value: 0 },
  ]);
  expect(await read('waiting')).toMatchObject([{ value: 2 }, { value: 1 }, { value: 0 }]);
  await settle(runs);
});

test('the global provider is the default', async () => {
  const { provider, read } = startMetrics();
  metrics.setGlobalMeterProvider(provider);
  observeBudget(new RetryBudget());
  expect(await read('state')).toEqual([{ value: 0 }]);
});

test('one that is registered later gets the gauges from the first change of state', async () => {
  const { provider, read } = startMetrics();
  const budget = new RetryBudget();
  observeBudget(budget);
  metrics.setGlobalMeterProvider(provider);
  await settle(triggerOutage(budget));
  expect(await read('state')).toEqual([{ value: 2 }]);
});

test.each(['given', 'global'])('once stopped, a %s meter records nothing', async (kind) => {
  const { provider, meter, read } = startMetrics();
  metrics.setGlobalMeterProvider(provider);
  const budget = new RetryBudget();
  const stop = observeBudget(budget, kind === 'given' ? { meter } : {});
  stop();
  await settle(triggerOutage(budget));
  expect(await read('state')).toEqual([]);
});

test('invalid arguments are rejected', () => {
  expect(() => observeBudget(undefined as never)).toThrow('budget must be a RetryBudget; received undefined');
  expect(() => observeBudget(new RetryBudget(), { keys: [7] as never })).toThrow(
    'keys must be an array of strings',
  );
});
