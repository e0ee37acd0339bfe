import {
  concatMap,
  dematerialize,
  materialize,
  type MonoTypeOperatorFunction,
  Observable,
  type Unsubscribable,
} from 'rxjs';
import type { BackOffRunner, RunnerOptions } from '../runner/back-off-runner.js';
import { getSetup, RUNNER, StreamRun } from '../runner/internal.js';
import { Scope } from '../cancellation/scope.js';
import { check } from '../validation/check.js';

/**
 * Subscribes to the source again after an error, as `runner` would call a task again. Values pass through, and
 * unsubscribing cancels the attempt or the wait. Both timeouts and `retryIfResult` apply to each value.
 */
export function withBackoff<T>(
  runner: BackOffRunner,
  options?: RunnerOptions<NoInfer<T>>,
): MonoTypeOperatorFunction<T> {
  check('runner', runner, RUNNER);
  const setup = getSetup(options === undefined ? runner : runner.with(options));

  return (source) =>
    new Observable<T>((subscriber) => {
      /** Owns the current subscription to the source. */
      let scope: Scope | undefined;
      /** Set once that subscription has delivered a value. */
      let succeed: (() => void) | undefined;
      const stream = new StreamRun(setup, { read, abandon });
      const values = setup.policy.retryIfResult ? source.pipe(checkEach(stream)) : source;

      function read(): Promise<void> {
        const owner = (scope = new Scope(setup.signals));
        return owner.wait<void>((resolve, error) => {
          function complete(): void {
            resolve();
            abandon();
          }
          function next(value: T): void {
            succeed = complete;
            // Restart the timeouts, but not the attempt count, as each new subscription may repeat the same values.
            stream.recordItem();
            stream.awaitNextItem();
            subscriber.next(value);
          }
          // The scope gets the subscription before it begins, as a synchronous source may never return.
          new Observable<T>((attempt) => {
            owner.register({ cancel: () => unsubscribeQuietly(attempt) });
            return values.subscribe(attempt);
          }).subscribe({ next, complete, error });
        });
      }

      function abandon(): void {
        scope?.release();
        scope = succeed = undefined;
      }

      subscriber.add(() => {
        // Unsubscribing after a value, as `firstValueFrom` does, counts as a success.
        if (succeed) succeed();
        else scope?.interrupt(new DOMException('The subscriber has left', 'AbortError'));
        abandon();
        stream.run.cancel('aborted');
      });
      stream.start().then(
        () => subscriber.complete(),
        (error: unknown) => subscriber.error(error),
      );
    });
}

/** A teardown that throws must not prevent an abort from reaching other runs. */
function unsubscribeQuietly(subscription: Unsubscribable): void {
  try {
    subscription.unsubscribe();
  } catch {
    // Ignored, as is any error from closing an abandoned source.
  }
}

/** Errors are queued with the values, so that an error can't overtake a value that is still being checked. */
function checkEach<T>(stream: StreamRun): MonoTypeOperatorFunction<T> {
  return (source) =>
    source.pipe(
      materialize(),
      concatMap(async (notification) => {
        if (notification.kind === 'N') await stream.checkItem(notification.value);
        return notification;
      }),
      dematerialize(),
    );
}
