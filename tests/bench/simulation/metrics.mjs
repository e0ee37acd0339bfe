import { mean } from '../report.mjs';

/** Records the metrics of one run of a scenario. */
export class MetricsRecorder {
  #scenario;
  #callers;
  #served = 0;
  #rejectedHealthyCalls = 0;
  #times = [];
  #timeline = [];

  constructor(scenario, callers) {
    this.#scenario = scenario;
    this.#callers = callers;
  }

  /** A call that reached the service. `outcome` is 'succeeded' or 'failed'. */
  recordCall(sentAt, outcome) {
    const second = Math.floor(sentAt / 1000);
    this.#timeline[second] ??= { second, succeeded: 0, failed: 0 };
    this.#timeline[second][outcome]++;
  }

  /** Records a caller that succeeded. If the scenario has a `recovery` time, only the backlog is timed, starting then. */
  recordServedCaller(arrivedAt, servedAt) {
    const { deadline = Infinity, recovery } = this.#scenario;
    if (servedAt - arrivedAt > deadline) return;
    this.#served++;
    if (recovery === undefined) this.#times.push(servedAt - arrivedAt);
    else if (arrivedAt < recovery && servedAt >= recovery) this.#times.push(servedAt - recovery);
  }

  /** Records a call to the healthy endpoint that the client rejected. Those calls count in no other metric. */
  recordHealthyRejection() {
    this.#rejectedHealthyCalls++;
  }

  /** The failed calls, the mean and p99 time in seconds, the percentage of callers served, and the calls of each second. */
  getResult() {
    const timeline = this.#timeline.filter(Boolean);
    const times = this.#times.toSorted((a, b) => a - b);
    return {
      callers: this.#callers,
      failed: timeline.reduce((sum, { failed }) => sum + failed, 0),
      meanTime: times.length > 0 ? mean(times) / 1000 : 0,
      p99: (times[Math.floor(times.length * 0.99)] ?? 0) / 1000,
      served: (100 * this.#served) / this.#callers,
      rejectedHealthyCalls: this.#rejectedHealthyCalls,
      timeline,
    };
  }
}
