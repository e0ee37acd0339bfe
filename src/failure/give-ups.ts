// Side tables, keyed by error, that record how a run gave up without mutating the error. `giveUpOf` and outer runs read
// them.
import { getHeaders, getAggregatedErrors, searchCauses, unwrapRejectedResult } from './error-shape.js';

/** Why a run rejected. Where several apply, it is the first of this list. */
export type GiveUpReason =
  | 'aborted'
  | 'callback-failed'
  | 'not-retryable'
  | 'closed'
  | 'exhausted'
  | 'retry-after'
  | 'deadline'
  | 'budget';

/** How a run gave up. */
export interface GiveUp {
  /** The run's `name` option. */
  readonly name: string | undefined;
  /** The attempts that it counted. */
  readonly attempts: number;
  readonly reason: GiveUpReason;
}

/**
 * Prevents a run and its outer runs from retrying: a `PermanentError`, a call that timed out and is still running, or a
 * consumed stream.
 */
export type NoRetryMark = 'permanent' | 'still-running' | 'used-stream';

interface RunHistory {
  /** Shared by a runner and all runners derived from it. */
  readonly family: object;
  /** The monotonic time of the run's first failure, in milliseconds. */
  readonly failingSince: number;
  /** Two consecutive attempts threw the same value, so other runs may be throwing it too. */
  readonly errorIsReused: boolean;
}

interface GiveUpRecord extends GiveUp, RunHistory {
  readonly beganAtSequence: number;
}

/** A run that started and gave up inside an attempt. */
export interface InnerRun extends RunHistory {
  /** Its attempts after the first, or 0 if they can't be attributed to this attempt. */
  readonly retries: number;
}

interface MarkRecord {
  readonly mark: NoRetryMark;
  readonly sequence: number;
  /** In milliseconds since 1970. */
  readonly date: number;
}

const MAX_PRIMITIVES = 1_000;

/** A `WeakMap` that also accepts primitive keys, of which it retains the latest `MAX_PRIMITIVES`. */
class ThrownValueMap<Entry> {
  readonly objects = new WeakMap<object, Entry>();
  readonly #primitives = new Map<unknown, Entry>();

  get(thrown: unknown): Entry | undefined {
    return this.objects.get(thrown as object) ?? this.#primitives.get(thrown);
  }

  set(thrown: unknown, entry: Entry): void {
    if (Object(thrown) === thrown) return void this.objects.set(thrown as object, entry);
    const primitives = this.#primitives;
    primitives.delete(thrown);
    primitives.set(thrown, entry);
    if (primitives.size > MAX_PRIMITIVES) primitives.delete(primitives.keys().next().value);
  }
}

const records = new ThrownValueMap<GiveUpRecord>();
/** Separate from `records`, so that a later give-up with the same value doesn't overwrite a mark. */
const marks = new ThrownValueMap<MarkRecord>();

/** A logical clock, incremented when a run starts or marks an error. */
let sequence = 0;

export function nextSequence(): number {
  return ++sequence;
}

export function currentSequence(): number {
  return sequence;
}

export function recordGiveUp(
  error: unknown,
  record: GiveUpRecord,
  noRetryMark: NoRetryMark | undefined,
): void {
  if (noRetryMark) marks.set(error, { mark: noRetryMark, sequence: nextSequence(), date: Date.now() });
  // An error may become the abort reason of other runs, as a timeout's does. Keep the record of the run that threw it.
  const isPropagated = record.reason === 'aborted' && (records.get(error)?.reason ?? 'aborted') !== 'aborted';
  if (!isPropagated) records.set(error, record);
}

/** Keys the record by the response's headers too, as a client that wraps the response copies them to its own error. */
export function copyGiveUpToResponse(error: object, response: Response): void {
  records.set(response.headers, records.get(error)!);
}

/**
 * How a run gave up with this error, or `undefined` if none did or the error is not an object. If several runs did, it
 * describes the last.
 */
export function giveUpOf(error: unknown): GiveUp | undefined {
  const record = records.objects.get(error as object);
  return record && { name: record.name, attempts: record.attempts, reason: record.reason };
}

/** A recent mark on the error, on one of its causes, or on one of the errors that it aggregates. */
export function findNoRetryMark(
  error: unknown,
  isRecent: (record: MarkRecord) => boolean,
): NoRetryMark | undefined {
  function getRecentMark(thrown: unknown): NoRetryMark | undefined {
    const record = marks.get(thrown);
    return record && isRecent(record) ? record.mark : undefined;
  }
  return [error, ...getAggregatedErrors(error)]
    .map((part) => getRecentMark(part) ?? searchCauses(part, getRecentMark))
    .find(Boolean);
}

export function findNoRetryMarkSince(error: unknown, since: number): NoRetryMark | undefined {
  return sequence === since ? undefined : findNoRetryMark(error, (record) => record.sequence > since);
}

/**
 * The run that gave up with this error, if it started after the task was called. A reused error may belong to another
 * run, so its attempts count only if the run started synchronously within the task.
 */
export function findInnerRun(
  error: unknown,
  calledAtSequence: number,
  returnedAtSequence: number,
): InnerRun | undefined {
  if (sequence === calledAtSequence) return undefined;
  return searchCauses(error, (link) => {
    const record = records.get(link) ?? records.objects.get(getHeaders(unwrapRejectedResult(link)) as object);
    if (!record || record.beganAtSequence <= calledAtSequence) return undefined;
    const isCertain = !record.errorIsReused || record.beganAtSequence <= returnedAtSequence;
    return { ...record, retries: isCertain ? Math.max(0, record.attempts - 1) : 0 };
  });
}
