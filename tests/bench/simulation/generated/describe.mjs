// Generated scenarios and their results, as text for the console.
import { formatInteger } from '../../report.mjs';
import { formatPercent, formatSeconds } from '../format.mjs';
import { generateScenario } from './scenario.mjs';

const roundValue = (value) => (typeof value === 'number' ? Number(value.toPrecision(3)) : value);

function formatParameters(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return given.map(([key, value]) => `${key} ${roundValue(value)}`).join(', ');
}

const formatOutcome = ({ served, failed, meanTime }) =>
  `${formatPercent(served)} served, ${formatInteger(failed)} failed calls, mean ${formatSeconds(meanTime)}`;

/** `finding` says what went wrong in the scenario, such as 'Harmed'. */
export function describeFinding(finding, { number, plain, result }) {
  const scenario = generateScenario(number);
  const { shape, rate, pool, processes, attempts, deadline, latency, failureLatency, timeout } = scenario;
  return [
    `${finding} in generated scenario ${number}: ${formatOutcome(plain)} -> ${formatOutcome(result)}`,
    `${shape}: ${formatParameters({ rate, seconds: scenario.seconds, pool, processes, attempts, deadline })}`,
    `service: ${formatParameters({ latency, failureLatency, timeout })}`,
    ...scenario.failureModes.map(({ kind, ...parameters }) => `${kind}: ${formatParameters(parameters)}`),
  ].join('\n    ');
}

export const describeSummary = ({ harmed, served, failedRatio, timeRatio }) =>
  `harmed ${harmed}, served ${served.toFixed(2)}%, ` +
  `failed calls ${failedRatio.toFixed(3)} and time ${timeRatio.toFixed(3)} of plain back-off's`;
