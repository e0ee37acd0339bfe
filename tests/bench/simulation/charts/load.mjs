// The calls that reach the service in each second of a scenario, with a panel for each candidate.
import * as Plot from '@observablehq/plot';
import { formatInteger } from '../../report.mjs';
import { BUDGET } from '../candidates.mjs';
import { formatPercent, formatSeconds } from '../format.mjs';
import { SCENARIOS } from '../scenarios.mjs';
import { BLUE, writeChart } from './write-chart.mjs';

const ORANGE = '#e8853d';
const SHADE = '#ececec';

/** `maxSeconds` ends the x axis, and `maxCalls` is the calls a second at which a panel is clipped. */
const CHARTS = {
  outage: {
    scenario: 'outage of 30 s',
    title: '100 callers a second, and the service is down for 30 s (shaded)',
    time: 'p99 after recovery',
    maxSeconds: 65,
    maxCalls: 1_500,
  },
  collapse: {
    scenario: 'collapse after a 5 s stall',
    title: '150 callers a second on a service with a capacity of 200, which stalls for 5 s (shaded)',
    time: 'p99',
    maxSeconds: 120,
    maxCalls: 600,
  },
  'rate-limit': {
    scenario: '3,000 at 200/s',
    title: '3,000 callers at once, on a service that admits 200 calls a second',
    time: 'p99',
    maxSeconds: 35,
    maxCalls: 600,
  },
};

export const CHARTED_SCENARIOS = Object.values(CHARTS).map(({ scenario }) => scenario);

/** Returns a point for every second, including those with no calls. */
function getPoints(candidate, timeline, maxSeconds) {
  const bySecond = new Map(timeline.map((point) => [point.second, point]));
  return Array.from({ length: maxSeconds + 1 }, (_, second) => {
    const { succeeded = 0, failed = 0 } = bySecond.get(second) ?? {};
    return { candidate, second, succeeded, calls: succeeded + failed };
  });
}

/** A filled line takes half the bytes of an area, which repeats every step along its base. */
function createAreaMarks(points, maxCalls) {
  const onAxis = (point) => ({ ...point, succeeded: 0, calls: 0 });
  const outline = [onAxis(points[0]), ...points.slice(0, -1), onAxis(points.at(-1))];
  const area = (metric, fill) =>
    Plot.line(outline, {
      fy: 'candidate',
      x: 'second',
      y: (point) => Math.min(point[metric], maxCalls),
      fill,
      curve: 'step-after',
    });
  return [area('calls', ORANGE), area('succeeded', BLUE)];
}

/** Labels a clipped panel with its peak. */
function createPeakLabel(points, maxCalls) {
  const peak = Math.max(...points.map(({ calls }) => calls));
  if (peak <= maxCalls) return null;
  return Plot.text([`clipped: the peak is ${formatInteger(peak)}`], {
    fy: () => points[0].candidate,
    frameAnchor: 'top-right',
    fontSize: 12,
    dy: -14,
  });
}

function createCaption(candidate, { failed, p99, served }, time) {
  const position = { fy: () => candidate, frameAnchor: 'top-right', textAnchor: 'start', dx: 14 };
  const lines = [`${formatInteger(failed)} failed calls`, `${formatPercent(served)} served`];
  // The p99 of a minority of the callers would mislead.
  if (served >= 50) lines.push(`${time}: ${formatSeconds(p99)}`);
  return [
    Plot.text([candidate], { ...position, fontWeight: 'bold', fill: candidate === BUDGET ? BLUE : '#222' }),
    Plot.text([lines.join('\n')], { ...position, dy: 18, lineHeight: 1.25 }),
  ];
}

function createHeading(title, firstPanel) {
  const position = { fy: () => firstPanel, frameAnchor: 'top-left' };
  return [
    Plot.text([title], { ...position, dy: -60, fontSize: 15, fontWeight: 'bold' }),
    Plot.text(['Calls a second at the service:'], { ...position, dy: -36 }),
    Plot.text(['■ succeeded'], { ...position, dx: 205, dy: -36, fill: BLUE }),
    Plot.text(['■ failed'], { ...position, dx: 300, dy: -36, fill: '#c9600f' }),
  ];
}

function writeScenarioChart(file, { scenario, title, time, maxSeconds, maxCalls }, results) {
  const candidates = Object.keys(results);
  const panels = candidates.map((candidate) => getPoints(candidate, results[candidate].timeline, maxSeconds));
  const { failurePeriod } = SCENARIOS[scenario].scenario;
  writeChart(file, {
    ariaLabel: title,
    height: 110 + 98 * candidates.length,
    marginLeft: 56,
    marginRight: 210,
    marginTop: 74,
    marginBottom: 44,
    x: { label: 'Seconds', labelAnchor: 'center', labelArrow: false, domain: [0, maxSeconds] },
    y: {
      label: null,
      domain: [0, maxCalls],
      ticks: [0, maxCalls / 3, (2 * maxCalls) / 3, maxCalls],
      grid: true,
    },
    fy: { domain: candidates, axis: null, padding: 0.28 },
    marks: [
      failurePeriod &&
        Plot.rect([failurePeriod], {
          x1: failurePeriod.from / 1000,
          x2: failurePeriod.to / 1000,
          fill: SHADE,
        }),
      panels.map((points) => createAreaMarks(points, maxCalls)),
      Plot.ruleY([0]),
      panels.map((points) => createPeakLabel(points, maxCalls)),
      candidates.map((candidate) => createCaption(candidate, results[candidate], time)),
      createHeading(title, candidates[0]),
    ],
  });
}

/** `results` is what `measureNamed` returned. */
export function writeLoadCharts(results) {
  for (const [file, chart] of Object.entries(CHARTS))
    writeScenarioChart(file, chart, results[chart.scenario].candidates);
}
