import type { QueuedRun } from '../../../src/budget/queue/queued-run.js';
import { BudgetRefusedError, giveUpOf } from '../../../src/index.js';
import type { Call, Program } from './program.js';
import type { Timeline } from './timeline.js';

export interface Violation {
  rule: string;
  detail: string;
}

export interface Run {
  readonly call: Call;
  /** The attempts that it began inside, outermost first, whether or not they have ended since. */
  readonly ancestors: readonly Attempt[];
  readonly beganAt: number;
  /** When `totalTimeout` began to count. */
  timeoutStartedAt: number;
  attemptCount: number;
  /** The first time that a run was admitted ahead of it against the queue's order, and the rule that forbids that. */
  overtaken?: { readonly at: number; readonly rule: string };
}

export interface Attempt {
  readonly run: Run;
  /** When it ended, or else when it times out. */
  endsAt: number;
}

interface Window {
  readonly option: 'maxRate' | 'maxWeight';
  readonly max: number;
  readonly per: number;
  /** The milliseconds from an attempt's start until it no longer counts, at the latest. */
  readonly maxRetention: number;
}

// Durations are in milliseconds.
const QUEUE_TIMEOUT = 60_000;
const MAX_NESTED_PRIORITY_AGE = 60_000;
/** Timers are rounded up, and a drain may take one more timer for each batch. */
const TIMER_TOLERANCE = 3;

/** Records what a program's tasks observe, and checks it against the guarantees in the manual. */
export class InvariantChecker {
  violation: Violation | undefined;
  /** In order of arrival. */
  readonly unsettledRuns = new Set<Run>();
  readonly windows: readonly Window[];
  /** The errors of runs whose weight exceeds a `maxWeight`. Their ancestors throw them too. */
  readonly #overweightErrors = new Set<unknown>();
  /** Until an attempt has failed, only the configured limits delay a run. */
  #hasFailedAttempt = false;
  #hasRejectedRun = false;
  #hasTimeoutSignal = false;
  #attempts: Attempt[] = [];
  /** The runs that had no attempt at `since`, though every configured limit had capacity. */
  #admissible = { since: 0, runs: [] as Run[] };
  readonly #starts = new Map<Call['key'], { at: number; weight: number }[]>();
  /** For each key, the other keys that were called inside its attempts. */
  readonly #nestedKeys = new Map<Call['key'], Set<Call['key']>>();

  constructor(
    private readonly limits: NonNullable<Program['limits']>,
    private readonly timeline: Timeline,
  ) {
    const { maxRate = [], maxWeight = [] } = limits;
    this.windows = [
      ...[maxRate].flat().map(({ calls, per }) => createWindow('maxRate', calls, per)),
      ...[maxWeight].flat().map(({ weight, per }) => createWindow('maxWeight', weight, per)),
    ];
  }

  /** Keeps only the first violation, as later ones may be its consequences. */
  check(holds: boolean, rule: string, detail: string) {
    if (!holds) this.violation ??= { rule, detail: `${detail}, at ${this.timeline.now} ms` };
  }

  beginRun(call: Call, outer: Attempt | undefined): Run {
    const { now } = this.timeline;
    const ancestors = outer ? [...outer.run.ancestors, outer] : [];
    const run = { call, ancestors, beganAt: now, timeoutStartedAt: now, attemptCount: 0 };
    this.unsettledRuns.add(run);
    // The signal of an outer attempt is aborted with a TimeoutError too.
    if (typeof call.signal === 'number' || call.signal === 'outer') this.#hasTimeoutSignal = true;
    for (const key of ancestors.filter(this.#isInFlight).map(getKey)) {
      if (key !== call.key) this.#nestedKeys.set(key, (this.#nestedKeys.get(key) ?? new Set()).add(call.key));
    }
    return run;
  }

  endRun(run: Run, error?: unknown) {
    this.unsettledRuns.delete(run);
    if (!error) return;
    if (this.#isOverweight(run)) {
      const queueTime = this.timeline.now - run.beganAt;
      this.check(!queueTime, 'an overweight run is rejected at once', `after ${queueTime} ms`);
      this.#overweightErrors.add(error);
    }
    const isOverweight = this.#overweightErrors.has(error);
    const isUnexpected = error instanceof TypeError || (error instanceof RangeError && !isOverweight);
    this.check(!isUnexpected, 'the library throws no unexpected error', String(error));
    if (!isOverweight) this.#checkRejection(run, error);
    if (run.attemptCount) this.#hasFailedAttempt = true;
    else this.#checkNotOvertaken(run);
    this.#hasRejectedRun = true;
  }

  beginAttempt(run: Run): Attempt {
    const { attemptTimeout = Infinity, totalTimeout = Infinity } = run.call.options ?? {};
    const endsAt = Math.min(this.timeline.now + attemptTimeout, run.timeoutStartedAt + totalTimeout);
    const attempt = { run, endsAt };
    if (run.attemptCount++) this.#hasFailedAttempt = true;
    this.#attempts = [...this.#attempts.filter(this.#isInFlight), attempt];
    this.#checkWindows(run);
    this.checkSlots(run.call.key);
    if (run.attemptCount === 1) {
      this.#checkNotOvertaken(run);
      this.#recordOvertakenRuns(run);
    }
    return attempt;
  }

  endAttempt(attempt: Attempt) {
    attempt.endsAt = Math.min(attempt.endsAt, this.timeline.now);
  }

  recordFailure() {
    this.#hasFailedAttempt = true;
  }

  /**
   * The attempts that share a slot are nested in each other, so each innermost one has a slot to itself. Awaited nesting
   * then never exceeds the limit, and work that isn't awaited adds at most one call for each slot and level.
   */
  checkSlots(key: Call['key']) {
    const inFlight = this.#getInFlightAttempts(key);
    const { length } = inFlight.filter((each) => !inFlight.some(({ run }) => run.ancestors.includes(each)));
    const { maxConcurrent = Infinity } = this.limits;
    this.check(length <= maxConcurrent, 'maxConcurrent holds', `${length} concurrent attempts on key ${key}`);
  }

  /** Call after each timer. Nothing changes between two timers, so a run that was admissible remained so until now. */
  checkFirstAttemptDelays() {
    const { now } = this.timeline;
    for (const run of this.#admissible.runs) {
      const overdueAt = run.beganAt + (run.call.options?.totalTimeout ?? Infinity) / 2;
      this.check(
        now <= Math.max(overdueAt, this.#admissible.since) + TIMER_TOLERANCE,
        'only a configured limit delays a first attempt beyond half of its totalTimeout',
        `a run on key ${run.call.key} was overdue at ${overdueAt} ms`,
      );
    }
    const queuedRuns = [...this.unsettledRuns].filter(({ attemptCount }) => !attemptCount);
    const runsByKey = Map.groupBy(queuedRuns, ({ call }) => call.key);
    const runs = [...runsByKey].flatMap(([key, runsOfKey]) => (this.#hasCapacity(key) ? runsOfKey : []));
    this.#admissible = { since: now, runs };
  }

  /** A task can't observe why it was admitted, so this check reads the queue's own record. */
  checkExemption(run: QueuedRun) {
    const now = performance.now();
    if (run.isFirstAttempt || run.getDeadline(now) < Infinity || now - run.waitingSince >= QUEUE_TIMEOUT)
      return;
    this.check(
      this.#hasTimeoutSignal && run.priority.probeCost !== 'last-attempt',
      'an assumed deadline never spends a retry',
      `attempt ${run.request.attempt} was exempted`,
    );
  }

  #checkRejection(run: Run, error: unknown) {
    const isDeadlock = String(error).includes('deadlock');
    if (isDeadlock && error instanceof BudgetRefusedError && !run.attemptCount) {
      const hasCycle = this.#isInKeyCycle(run.call.key) && run.ancestors.length > 0;
      this.check(hasCycle, 'only a nested run in a cycle of keys is a deadlock victim', String(error));
    }
    const { maxWait, maxWaiting } = this.limits;
    if (isDeadlock || maxWait !== undefined || maxWaiting !== undefined) return;
    if (giveUpOf(error)?.reason !== 'budget') return;
    this.check(run.attemptCount > 0, 'by default, no first attempt is rejected', String(error));
    this.check(this.#hasFailedAttempt, 'a configured limit alone rejects no run', String(error));
  }

  #checkWindows(run: Run) {
    const { key } = run.call;
    const starts = this.#starts.get(key) ?? [];
    this.#starts.set(key, starts);
    starts.push({ at: this.timeline.now, weight: getWeight(run) });
    for (const { option, max, per } of this.windows) {
      const usage = this.#getUsage(key, option, per);
      this.check(usage <= max, `${option} holds`, `${usage} of ${max} on key ${key} in ${per} ms`);
    }
  }

  /** Within one millisecond, the order in which tasks are called shows nothing. */
  #checkNotOvertaken({ overtaken, call }: Run) {
    if (!overtaken) return;
    const { at, rule } = overtaken;
    this.check(at === this.timeline.now, rule, `a run on key ${call.key} was overtaken at ${at} ms`);
  }

  #recordOvertakenRuns(admitted: Run) {
    if (this.#hasFailedAttempt || admitted.ancestors.length) return;
    const { now } = this.timeline;
    let arrivedEarlier = true;
    for (const run of this.unsettledRuns) {
      if (run === admitted) arrivedEarlier = false;
      if (run.attemptCount || run.call.key !== admitted.call.key) continue;
      if (this.#hasNestedPriority(run) && run.beganAt < now)
        run.overtaken ??= { at: now, rule: 'nested runs go first under every configured limit' };
      if (!run.ancestors.length && arrivedEarlier && !this.#hasRejectedRun)
        run.overtaken ??= { at: now, rule: 'the queue is FIFO until a deadline is missed' };
    }
  }

  #hasNestedPriority({ ancestors, call, beganAt }: Run) {
    const onSameKey = ancestors.filter((attempt) => getKey(attempt) === call.key);
    const inFlightCount = onSameKey.filter(this.#isInFlight).length;
    // Once two ancestors have ended, it may be in a chain of successors, which must not starve other runs.
    if (!inFlightCount || onSameKey.length - inFlightCount >= 2) return false;
    return beganAt - ancestors[0]!.run.beganAt < MAX_NESTED_PRIORITY_AGE;
  }

  /** True only if every configured limit is sure to have capacity for any unsettled run of `key`. */
  #hasCapacity(key: Call['key']) {
    if (this.#getInFlightAttempts(key).length >= (this.limits.maxConcurrent ?? Infinity)) return false;
    const weights = [...this.unsettledRuns].filter(({ call }) => call.key === key).map(getWeight);
    return this.windows.every(({ option, max, maxRetention }) => {
      const cost = option === 'maxRate' ? 1 : Math.max(...weights);
      return this.#getUsage(key, option, maxRetention) + cost <= max;
    });
  }

  #getUsage(key: Call['key'], option: Window['option'], duration: number) {
    const starts = this.#starts.get(key)?.filter(({ at }) => at > this.timeline.now - duration) ?? [];
    return option === 'maxRate' ? starts.length : starts.reduce((sum, { weight }) => sum + weight, 0);
  }

  #getInFlightAttempts(key: Call['key']) {
    return this.#attempts.filter((attempt) => getKey(attempt) === key && this.#isInFlight(attempt));
  }

  #isOverweight(run: Run) {
    return this.windows.some(({ option, max }) => option === 'maxWeight' && getWeight(run) > max);
  }

  #isInKeyCycle(key: Call['key']) {
    const reachable = new Set(this.#nestedKeys.get(key));
    for (const nested of reachable) this.#nestedKeys.get(nested)?.forEach((next) => reachable.add(next));
    return reachable.has(key);
  }

  readonly #isInFlight = (attempt: Attempt) => attempt.endsAt > this.timeline.now;
}

function createWindow(option: Window['option'], max: number, per: number): Window {
  return { option, max, per, maxRetention: per + Math.ceil(Math.min(250, per / 4)) };
}

const getWeight = (run: Run) => run.call.options?.weight ?? 1;
const getKey = (attempt: Attempt) => attempt.run.call.key;
