/** For each class's prototype and method, the index of the `@AttemptSignal()` parameter. */
const signalIndexes = new WeakMap<object, Map<string | symbol, number>>();

/**
 * Gives a parameter of a `@Retryable` method each attempt's signal, so that a timeout cancels the attempt and is retried.
 * A signal that the caller passes for that parameter cancels the run.
 */
export function AttemptSignal(): ParameterDecorator {
  return (target, key, index) => {
    if (key === undefined || getSignalIndex(target, key) !== undefined)
      throw new TypeError('@AttemptSignal() goes on one parameter of a @Retryable() method');
    signalIndexes.set(
      target,
      (signalIndexes.get(target) ?? new Map<string | symbol, number>()).set(key, index),
    );
  };
}

export function getSignalIndex(prototype: object, key: string | symbol): number | undefined {
  return signalIndexes.get(prototype)?.get(key);
}
