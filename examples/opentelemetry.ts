// Retries show as events on the caller's span.
import { context, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { ConsoleSpanExporter, SimpleSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import { BackOffRunner, ExponentialBackoffStrategy } from 'backoff-runner';
import { createRetryingFetch } from 'backoff-runner/http';
import { otelHooks } from 'backoff-runner/otel';
import { withFlakyServer } from './flaky-server.ts';

const processor = new SimpleSpanProcessor({ exporter: new ConsoleSpanExporter() });
trace.setGlobalTracerProvider(new TracerProvider({ spanProcessors: [processor] }));
context.setGlobalContextManager(new AsyncLocalStorageContextManager());

const runner = new BackOffRunner(new ExponentialBackoffStrategy(100, 5), { name: 'catalogue' }).with(
  otelHooks(),
);
const fetchWithRetry = createRetryingFetch(runner);

await withFlakyServer(2, (url) =>
  trace.getTracer('shop').startActiveSpan('load catalogue', async (span) => {
    await (await fetchWithRetry(url)).text();
    span.end();
  }),
);
