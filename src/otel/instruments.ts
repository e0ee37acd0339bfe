import type { Counter, Histogram, Meter, ObservableGauge } from '@opentelemetry/api';
import { createShapeRule } from '../validation/rules.js';

export const METER = createShapeRule('an OpenTelemetry Meter', 'createHistogram');
export const METER_NAME = 'backoff-runner';

export interface Instruments {
  readonly retries: Counter;
  readonly delay: Histogram;
  readonly runs: Counter;
}

/** The SDK's own buckets are made for milliseconds. */
const DELAY_BUCKETS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

export function createInstruments(meter: Meter): Instruments {
  return {
    retries: meter.createCounter('backoff.retries', { unit: '{retry}', description: 'Retries scheduled' }),
    delay: meter.createHistogram('backoff.delay', {
      unit: 's',
      description: 'The back-off wait before a retry',
      advice: { explicitBucketBoundaries: DELAY_BUCKETS },
    }),
    runs: meter.createCounter('backoff.runs', { unit: '{run}', description: 'Runs ended, by outcome' }),
  };
}

export interface Gauges {
  readonly state: ObservableGauge;
  readonly waiting: ObservableGauge;
}

export function createGauges(meter: Meter): Gauges {
  return {
    state: meter.createObservableGauge('backoff.budget.state', {
      description: '0 healthy, 1 limited, 2 down',
    }),
    waiting: meter.createObservableGauge('backoff.budget.waiting', {
      unit: '{run}',
      description: 'Queued runs',
    }),
  };
}
