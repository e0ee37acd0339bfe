import { type Meter, type MeterProvider, metrics, trace } from '@opentelemetry/api';
import type { RunnerOptions } from '../runner/back-off-runner.js';
import { summarizeError } from '../failure/error-summary.js';
import { checkOptions } from '../validation/check.js';
import { omitUndefined } from './attributes.js';
import { createInstruments, type Instruments, METER, METER_NAME } from './instruments.js';

/** Where the metrics go. */
export interface OtelHooksOptions {
  /** Default: the meter `backoff-runner` of the global provider, which may be registered later. */
  meter?: Meter | undefined;
}

const instrumentsByProvider = new WeakMap<MeterProvider, Instruments>();

/**
 * Hooks that add an event to the active span for each retry, and record the metrics `backoff.retries`,
 * `backoff.delay` and `backoff.runs`. Of an error they record only its name, code and status.
 */
export function otelHooks(
  options: OtelHooksOptions = {},
): Pick<RunnerOptions, 'onRetry' | 'onSuccess' | 'onGiveUp'> {
  checkOptions(options, { meter: METER });
  const own = options.meter && createInstruments(options.meter);
  const instruments = (): Instruments => own ?? getGlobalInstruments();
  const countRun = (name: string | undefined, outcome: string): void =>
    instruments().runs.add(1, omitUndefined({ 'backoff.name': name, 'backoff.outcome': outcome }));

  return {
    onRetry({ name, attempt, delay, error }) {
      const runner = omitUndefined({ 'backoff.name': name });
      const seconds = delay / 1000;
      instruments().retries.add(1, runner);
      instruments().delay.record(seconds, runner);
      const { name: type, code, status } = summarizeError(error);
      const failure = omitUndefined({
        'error.type': type,
        'error.code': code,
        'http.response.status_code': status,
      });
      trace.getActiveSpan()?.addEvent('backoff.retry', {
        ...runner,
        'backoff.attempt': attempt,
        'backoff.delay': seconds,
        ...failure,
      });
    },
    onSuccess: ({ name }) => countRun(name, 'success'),
    onGiveUp: ({ name, reason }) => countRun(name, reason),
  };
}

/** Looked up on each use, as a meter obtained before the SDK starts stays a no-op, unlike a tracer. */
function getGlobalInstruments(): Instruments {
  const provider = metrics.getMeterProvider();
  if (!instrumentsByProvider.has(provider))
    instrumentsByProvider.set(provider, createInstruments(provider.getMeter(METER_NAME)));
  return instrumentsByProvider.get(provider)!;
}
