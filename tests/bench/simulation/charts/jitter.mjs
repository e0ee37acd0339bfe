import * as Plot from '@observablehq/plot';
import * as lib from 'backoff-runner';
import { seeded } from '../../../support/random.cjs';
import { BLUE, writeChart } from './write-chart.mjs';

export function writeJitterChart() {
  const random = seeded(1);
  const jitters = {
    NoJitter: new lib.NoJitter(),
    ScatteredJitter: new lib.ScatteredJitter(0.25, random),
    EqualJitter: new lib.EqualJitter(random),
    FullJitter: new lib.FullJitter(random),
    DecorrelatedJitter: new lib.DecorrelatedJitter(random),
    'JitterAfterThreshold(500)': new lib.JitterAfterThreshold(500, new lib.FullJitter(random)),
  };
  const panels = Object.keys(jitters).map((name, index) => ({
    name,
    column: index % 3,
    row: Math.floor(index / 3),
  }));
  const samples = panels.flatMap((panel) => {
    const strategy = new lib.ExponentialBackoffStrategy(100, 9, {
      maxDelay: 3_000,
      jitter: jitters[panel.name],
    });
    return Array.from({ length: 30 }).flatMap(() => {
      let delay;
      return [1, 2, 3, 4, 5, 6, 7, 8].map((attempt) => ({
        ...panel,
        attempt,
        delay: (delay = strategy.delayFor(attempt, delay)),
      }));
    });
  });
  writeChart('jitter', {
    height: 500,
    marginLeft: 56,
    marginTop: 34,
    marginBottom: 44,
    x: { label: 'Failed attempt', labelAnchor: 'center', type: 'band', padding: 0.25 },
    y: {
      label: 'Delay in ms: 30 runs from 100 ms, doubling, with maxDelay 3,000',
      labelArrow: false,
      domain: [0, 3_500],
      ticks: [0, 1_000, 2_000, 3_000],
      grid: true,
    },
    fx: { axis: null },
    fy: { axis: null },
    marks: [
      Plot.tickY(samples, {
        fx: 'column',
        fy: 'row',
        x: 'attempt',
        y: 'delay',
        stroke: BLUE,
        strokeOpacity: 0.45,
      }),
      Plot.text(panels, {
        fx: 'column',
        fy: 'row',
        text: 'name',
        frameAnchor: 'top-left',
        dx: 4,
        dy: 6,
        fontWeight: 'bold',
      }),
    ],
  });
}
