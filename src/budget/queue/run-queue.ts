import { LinkedList, type ListNode } from '../../util/linked-list.js';

/** The cost to a run of being sent as a probe that fails, in ascending order. */
export const PROBE_COSTS = ['low', 'long-delay', 'last-attempt'] as const;
export type ProbeCost = (typeof PROBE_COSTS)[number];

/** Runs with equal values share a priority level. */
export interface Priority {
  /** It began inside an attempt that is still in flight. */
  readonly isNested: boolean;
  readonly probeCost: ProbeCost;
  /** It has a deadline, or a signal that may be one. */
  readonly hasDeadline: boolean;
}

export interface Queueable {
  /** True once half of the time to its deadline has elapsed. */
  isStale(now: number): boolean;
}

/** The lowest rank is served first. */
export type QueueNode<Run> = ListNode<{
  readonly run: Run;
  readonly rank: number;
  readonly level: PriorityLevel<Run>;
}>;

class PriorityLevel<Run> extends LinkedList<QueueNode<Run>['item']> {
  constructor(readonly priority: Priority) {
    super();
  }
}

/** A run that has failed often is ranked this many queue lengths back, so that it can't starve the others. */
const DEMOTION_QUEUE_LENGTHS = 4;

/** The order of the queued runs: one FIFO list for each priority level, so that every operation takes constant time. */
export class RunQueue<Run extends Queueable> {
  length = 0;
  readonly #levels: PriorityLevel<Run>[] = [];
  #addedCount = 0;
  #probeCount = 0;
  #distanceBelowPeak = 0;
  /** FIFO order has made a run miss its deadline, and the oldest run has been stale ever since. */
  #isLifo = false;

  /** Admissions have outnumbered arrivals since the queue was at its longest. Cancellations don't count. */
  get isShrinking(): boolean {
    return this.#distanceBelowPeak > 0;
  }

  /** `atFront` is for a retry, so that it doesn't wait behind the runs that arrived after its first attempt. */
  add(run: Run, priority: Priority, atFront: boolean): QueueNode<Run> {
    this.#distanceBelowPeak = this.length++ ? Math.max(0, this.#distanceBelowPeak - 1) : 0;
    const level = this.#getLevel(priority);
    const sequenceNumber = ++this.#addedCount;
    if (priority.probeCost === 'long-delay')
      return level.push({ run, level, rank: sequenceNumber + DEMOTION_QUEUE_LENGTHS * this.length });
    return atFront
      ? level.unshift({ run, level, rank: -sequenceNumber })
      : level.push({ run, level, rank: sequenceNumber });
  }

  remove(node: QueueNode<Run>): void {
    if (node.isLinked) this.length--;
    node.item.level.remove(node);
    if (!this.length) this.#isLifo = false;
  }

  recordMissedDeadline(): void {
    this.#isLifo = this.length > 0;
  }

  /**
   * The oldest run. Under sustained overload that order admits every run too late, so after a missed deadline it is the
   * newest of the same level, until the oldest is no longer stale.
   */
  peek(now: number): Run {
    const { first, last, priority } = this.#findFirstLevel(compareRank);
    if (!this.#isLifo || !priority.hasDeadline) return first!.item.run;
    this.#isLifo = first!.item.run.isStale(now);
    return (this.#isLifo ? last : first)!.item.run;
  }

  /**
   * A run with the lowest probe cost, alternately the newest and the oldest. The newest prevents head-of-line blocking
   * by a request that always fails, and the oldest may need only one more attempt.
   */
  peekProbe(now: number): Run {
    const { first, last } = this.#findFirstLevel(compareProbeCost);
    const takesOldest = this.#probeCount % 2 === 1 && !first!.item.run.isStale(now);
    return (takesOldest ? first : last)!.item.run;
  }

  recordAdmission(isProbe: boolean): void {
    this.#distanceBelowPeak++;
    if (isProbe) this.#probeCount++;
  }

  #findFirstLevel(compare: (a: PriorityLevel<Run>, b: PriorityLevel<Run>) => number): PriorityLevel<Run> {
    return this.#levels.reduce((best, level) =>
      level.length && (!best.length || compare(level, best) < 0) ? level : best,
    );
  }

  #getLevel(priority: Priority): PriorityLevel<Run> {
    const { isNested, probeCost, hasDeadline } = priority;
    const found = this.#levels.find(
      ({ priority: other }) =>
        other.isNested === isNested && other.probeCost === probeCost && other.hasDeadline === hasDeadline,
    );
    if (!found) this.#levels.push(new PriorityLevel(priority));
    return found ?? this.#levels.at(-1)!;
  }
}

function compareRank<Run>(a: PriorityLevel<Run>, b: PriorityLevel<Run>): number {
  return Number(b.priority.isNested) - Number(a.priority.isNested) || a.first!.item.rank - b.first!.item.rank;
}

function compareProbeCost<Run>(a: PriorityLevel<Run>, b: PriorityLevel<Run>): number {
  return (
    PROBE_COSTS.indexOf(a.priority.probeCost) - PROBE_COSTS.indexOf(b.priority.probeCost) || compareRank(a, b)
  );
}
