import type { Permit, PermitRequest } from '../loop/limiter.js';
import type { Outcome } from '../loop/outcome.js';
import { createAsyncContext } from '../util/async-context.js';
import { now } from '../time/clock.js';
import type { InFlightSample } from './adaptive/adaptive-limiter.js';
import { IGNORED, type SampleResult } from './adaptive/sample.js';
import type { SlotHolder, SlotLease } from './limits/semaphore.js';
import type { Exemption } from './queue/exemption.js';
import { getSampleResult } from './sample-outcome.js';

/** The permit of the attempt whose task is running, if its owner tracks nested runs. */
const currentPermit = /* @__PURE__ */ createAsyncContext<BudgetPermit>();

const NO_LEASES: readonly SlotLease[] = [];

/** A run's request, with the permit of the attempt that the run is nested in, if any. */
export interface BudgetRequest extends PermitRequest<BudgetPermit> {
  readonly outer?: BudgetPermit | undefined;
}

export function withOuterPermit(request: PermitRequest<BudgetPermit>): BudgetRequest {
  const outer = currentPermit.getStore()?.findUnreleased();
  return outer ? { ...request, outer } : request;
}

/** The limiter that issued a permit, and is notified of its lifecycle. */
export interface PermitOwner {
  /** Whether a run that begins inside an attempt might have to queue. Tracking that costs an `AsyncLocalStorage`. */
  readonly tracksNestedRuns: boolean;
  onStart(permit: BudgetPermit): void;
  onOutcome(permit: BudgetPermit, outcome: Outcome, now: number): void;
  onRelease(permit: BudgetPermit): void;
  /** The attempt was cut short by a deadline, most of which its run had spent in the queue. */
  onLateAdmission(now: number): void;
  onSample(sample: InFlightSample, result: SampleResult, now: number): void;
}

/** What the owner decided when it admitted an attempt. */
export interface Admission {
  readonly sample: InFlightSample;
  /** Set if it was admitted without a permit of the adaptive limiter. */
  readonly exemption: Exemption | undefined;
  /** The run's attempts outside the state `healthy`, this one included. */
  readonly limitedAttemptCount: number;
  /** The milliseconds that the run has spent in the queue, over all its attempts. */
  readonly queueTime: number;
}

/** The permit for one attempt on one key. It decides nothing: it reports the attempt's lifecycle to its owner. */
export class BudgetPermit implements Permit, SlotHolder {
  readonly weight: number;
  readonly signals: readonly AbortSignal[];
  readonly exemption: Exemption | undefined;
  readonly limitedAttemptCount: number;
  readonly queueTime: number;
  /** When the outermost of its ancestors was admitted, or it itself. */
  readonly rootAdmittedAt: number;
  outer: BudgetPermit | undefined;
  leases: readonly SlotLease[];
  hasStarted = false;
  readonly #owner: PermitOwner;
  readonly #admittedAt: number;
  /** `undefined` once it is complete, or has been transferred to a nested run. */
  #sample: InFlightSample | undefined;
  #isReleased = false;

  constructor(owner: PermitOwner, request: BudgetRequest, admission: Admission, now: number) {
    this.#owner = owner;
    this.#admittedAt = now;
    this.#sample = admission.sample;
    this.weight = request.options.weight;
    this.signals = request.signals;
    this.exemption = admission.exemption;
    this.limitedAttemptCount = admission.limitedAttemptCount;
    this.queueTime = admission.queueTime;
    this.rootAdmittedAt = request.outer?.rootAdmittedAt ?? now;
    this.outer = request.outer;
    this.leases = request.outer?.leases ?? NO_LEASES;
  }

  get hasSample(): boolean {
    return this.#sample !== undefined;
  }

  wrapTask<Context, Result>(task: (context: Context) => Result): (context: Context) => Result {
    if (!this.#owner.tracksNestedRuns) return task;
    return (context) => {
      try {
        return currentPermit.run(this, task, context);
      } finally {
        this.#start();
      }
    };
  }

  releaseLimits(): void {
    if (this.#isReleased) return;
    this.#isReleased = true;
    // A chain of successors must not retain its released permits.
    this.outer = this.outer?.findUnreleased();
    this.#owner.onRelease(this);
  }

  complete(outcome: Outcome, isRetryable: boolean, retryAfter: number): void {
    const time = now();
    this.#owner.onOutcome(this, outcome, time);
    const wasAdmittedLate = outcome.kind === 'deadline' && this.wasMostlyQueued(time);
    if (wasAdmittedLate) this.#owner.onLateAdmission(time);
    // A deadline that was mostly spent in the queue shows nothing about the service.
    this.completeSample(wasAdmittedLate ? IGNORED : getSampleResult(outcome, isRetryable, retryAfter), time);
    this.releaseLimits();
  }

  cancel(): void {
    this.completeSample(IGNORED, now());
    this.releaseLimits();
  }

  completeSample(result: SampleResult, now: number): void {
    const sample = this.takeSample();
    if (sample) this.#owner.onSample(sample, result, now);
  }

  takeSample(): InFlightSample | undefined {
    const sample = this.#sample;
    this.#sample = undefined;
    return sample;
  }

  /** This permit or its nearest ancestor that is not released. */
  findUnreleased(): BudgetPermit | undefined {
    return this.#isReleased ? this.outer?.findUnreleased() : this;
  }

  /** The same, among the permits of `owner`. */
  findUnreleasedOf(owner: PermitOwner): BudgetPermit | undefined {
    return this.#owner === owner && !this.#isReleased ? this : this.outer?.findUnreleasedOf(owner);
  }

  wasMostlyQueued(now: number): boolean {
    return now - this.#admittedAt < this.queueTime;
  }

  #start(): void {
    if (this.hasStarted || this.#isReleased) return;
    this.hasStarted = true;
    this.#owner.onStart(this);
  }
}
