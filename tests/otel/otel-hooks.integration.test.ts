import { execFileSync } from 'node:child_process';
import { inspect } from 'node:util';
import { context, metrics, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import {
  AggregationTemporality,
  InMemoryMetricExporter,
  MeterProvider,
  PeriodicExportingMetricReader,
} from '@opentelemetry/sdk-metrics';
import { InMemorySpanExporter, SimpleSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import { BackOffRunner, LinearBackoffStrategy } from '../../src/index.js';
import { otelHooks } from '../../src/otel/index.js';
import { exact, failing } from '../support/tasks.js';

const runner = new BackOffRunner(new LinearBackoffStrategy(10, 3, exact), { name: 'db' });
const spans = new InMemorySpanExporter();

beforeAll(() => {
  const processor = new SimpleSpanProcessor({ exporter: spans });
  trace.setGlobalTracerProvider(new TracerProvider({ spanProcessors: [processor] }));
  context.setGlobalContextManager(new AsyncLocalStorageContextManager());
});
afterEach(() => {
  spans.reset();
  metrics.disable();
});
afterAll(() => {
  trace.disable();
  context.disable();
});

function startMetrics() {
  const exporter = new InMemoryMetricExporter(AggregationTemporality.CUMULATIVE);
  const provider = new MeterProvider({ readers: [new PeriodicExportingMetricReader({ exporter })] });
  async function collect() {
    await provider.shutdown();
    const all = exporter
      .getMetrics()
      .at(-1)!
      .scopeMetrics.flatMap((scope) => scope.metrics);
    return Object.fromEntries(
      all.map(({ descriptor, dataPoints }) => [`${descriptor.name} ${descriptor.unit}`, dataPoints]),
    );
  }
  return { provider, collect };
}

const inSpan = (name: string, work: () => Promise<unknown>) =>
  trace.getTracer('test').startActiveSpan(name, (span) => work().finally(() => span.end()));

test("retries are recorded on each caller's own span", async () => {
  const traced = runner.with(otelHooks());
  const error = Object.assign(new TypeError('x', { cause: { code: 'ECONNRESET' } }), { status: 503 });
  await Promise.all([
    inSpan('one', () => traced.run(failing(1, error))),
    inSpan('two', () => traced.run(failing(2))),
  ]);
  const [one, two] = spans.getFinishedSpans();
  expect(one!.events).toMatchObject([{ name: 'backoff.retry' }]);
  expect(one!.events[0]!.attributes).toEqual({
    'backoff.name': 'db',
    'backoff.attempt': 1,
    'backoff.delay': 0.01,
    'error.type': 'TypeError',
    'error.code': 'ECONNRESET',
    'http.response.status_code': 503,
  });
  expect(two!.events).toHaveLength(2);
});

test.each([1, 137, 255])(
  "a child process's exit status of %d is not recorded as an HTTP status",
  async (status) => {
    const exit = () => execFileSync('sh', ['-c', `exit ${status}`]);
    const run = inSpan('child', () => runner.run(exit, otelHooks()));
    await expect(run).rejects.toMatchObject({ status });
    const [event] = spans.getFinishedSpans()[0]!.events;
    expect(Object.keys(event!.attributes!)).toEqual([
      'backoff.name',
      'backoff.attempt',
      'backoff.delay',
      'error.type',
    ]);
  },
);

test.each(['given', 'global'])('the metrics reach a %s meter, even one registered later', async (kind) => {
  const { provider, collect } = startMetrics();
  const measured = runner.with(otelHooks({ meter: kind === 'given' ? provider.getMeter('own') : undefined }));
  if (kind === 'global') {
    await measured.run(failing(0));
    metrics.setGlobalMeterProvider(provider);
  }
  await Promise.allSettled([measured.run(failing(1)), measured.run(failing())]);
  const attributes = { 'backoff.name': 'db' };
  expect(await collect()).toMatchObject({
    'backoff.retries {retry}': [{ attributes, value: 3 }],
    'backoff.delay s': [{ attributes, value: { count: 3, sum: expect.closeTo(0.04), max: 0.02 } }],
    'backoff.runs {run}': ['success', 'exhausted'].map((outcome) => ({
      attributes: { ...attributes, 'backoff.outcome': outcome },
      value: 1,
    })),
  });
});

test('a secret in an error is not recorded', async () => {
  const { provider, collect } = startMetrics();
  const traced = runner.with(otelHooks({ meter: provider.getMeter('own') }));
  const url = 'http://user:hunter2@127.0.0.1/?api_key=hunter2';
  const real = await fetch(url).catch((error) => error);
  expect(real.message).toContain('hunter2');
  for (const error of [real, url, { name: url, code: url, status: url }]) {
    await inSpan('call', () => traced.run(failing(3, error)).catch(() => {}));
  }
  const events = spans.getFinishedSpans().flatMap((span) => span.events);
  expect(events).toHaveLength(6);
  expect(inspect([spans.getFinishedSpans(), await collect()], { depth: 8 })).not.toContain('hunter2');
});

test('a provider in place of a meter is rejected', () => {
  expect(() => otelHooks({ meter: new MeterProvider() as never })).toThrow(
    'meter must be an OpenTelemetry Meter',
  );
});
