import { permanentErrors } from '../strategies/backoff-strategy.js';
import { causedBy, describe } from '../validation/check.js';
import { escapeControls } from '../validation/escape-controls.js';
import { getField, tryRead } from './error-shape.js';

/** Throw this from a task to stop its run at once. The run rejects with `cause`, not with this wrapper. */
export class PermanentError extends Error {
  override readonly name: string = 'PermanentError';

  constructor(cause: unknown) {
    super(getMessage(cause), { cause });
    permanentErrors.add(this);
  }
}

/** An attempt took longer than `attemptTimeout`. Also the reason with which that attempt's signal is aborted. */
export class AttemptTimeoutError extends Error {
  override readonly name = 'AttemptTimeoutError';

  /** @param timeout In milliseconds. */
  constructor(
    readonly timeout: number,
    advice?: string,
  ) {
    super(`The attempt timed out after ${timeout} ms${advice ? `. ${advice}` : ''}`);
  }
}

/** `totalTimeout` expired during an attempt. `cause` is the failure of the previous attempt, if any. */
export class TotalTimeoutError extends Error {
  override readonly name = 'TotalTimeoutError';

  /** @param timeout In milliseconds. */
  constructor(
    readonly timeout: number,
    cause?: unknown,
  ) {
    super(`The run timed out after ${timeout} ms`, causedBy(cause));
  }
}

/** `retryIfResult` rejected the task's result. */
export class RejectedResultError<T = unknown> extends Error {
  override readonly name = 'RejectedResultError';
  /** The rejected value. Not enumerable, so that loggers omit it. */
  declare readonly result: T;

  constructor(result: T) {
    super('retryIfResult rejected the result');
    Object.defineProperty(this, 'result', { value: result });
  }
}

/** What a `BudgetRefusedError` reports. */
export interface BudgetRefusedErrorOptions {
  /** The run's `name` option. */
  readonly runnerName?: string | undefined;
  /** The run's `budgetKey` option. */
  readonly budgetKey?: string | undefined;
  /** Why the run was rejected, as a clause that names the limit, such as "maxWait was exceeded". */
  readonly reason?: string | undefined;
}

/** A run ended before its first attempt, because its budget gave it no permit. The task was never called. */
export class BudgetRefusedError extends Error {
  override readonly name = 'BudgetRefusedError';
  /** What Express, Fastify and Nest answer with, if it leaves a handler. */
  readonly statusCode = 503;
  /** With `expose`, this completes the shape of `http-errors`, which Nest 12 requires. */
  readonly status = 503;
  readonly expose = false;
  /** The run's `budgetKey`. It is not in `message`, which Fastify, Express and Nest 11 may send to an HTTP client. */
  readonly budgetKey: string | undefined;

  constructor({ runnerName, budgetKey, reason }: BudgetRefusedErrorOptions = {}) {
    const run = runnerName ? `a run of ${describe(runnerName)}` : 'a run';
    super(
      escapeControls(
        `The retry budget rejected ${run} before its first attempt${reason ? `: ${reason}` : ''}`,
      ),
    );
    this.budgetKey = budgetKey;
  }

  /** Compares `name`, as the Nest variant extends `HttpException` instead of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return getField(value, 'name') === 'BudgetRefusedError';
  }
}

/** `executeExponentialBackoff` ran out of attempts. `cause` is the last failure. */
export class AttemptsExhaustedError extends Error {
  override readonly name = 'AttemptsExhaustedError';

  constructor(
    readonly attempts: number,
    cause: unknown,
  ) {
    super(`Failed after ${attempts} attempt${attempts === 1 ? '' : 's'}: ${getMessage(cause)}`, { cause });
  }
}

/** Any value can be thrown, and `String` throws for some objects. */
function getMessage(thrown: unknown): string {
  const message = getField(thrown, 'message') ?? thrown;
  return typeof message === 'string' ? message : (tryRead(message, describe) ?? 'an object');
}
