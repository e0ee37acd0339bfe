import { HttpException } from '@nestjs/common';
import type { Settings } from '../config/backoff-config.js';
import { createFields } from '../config/field.js';
import { parseObject } from '../config/parse.js';
import { rejectStrategyOption, RUNNER_RULES, type RunSetup, withOptions } from '../loop/options.js';
import { BackOffRunner, type RunnerOptions } from '../runner/back-off-runner.js';
import { derive, assertNotObservable, getSetup, withRetries } from '../runner/internal.js';
import { check, PLAIN_OBJECT } from '../validation/check.js';
import { getSignalIndex } from './attempt-signal.js';
import { InjectBackOffRunner } from './tokens.js';

/** A method decorator that type-checks only on methods that return a promise. */
export type RetryableDecorator = <Method extends (...args: never[]) => PromiseLike<unknown>>(
  target: object,
  key: string | symbol,
  descriptor: TypedPropertyDescriptor<Method>,
) => void;

/** The options of a runner. A duration may be text, such as `'2s'`. */
export type RetryableOptions<T = unknown> = Settings<RunnerOptions<T>>;

type AnyMethod = (this: unknown, ...args: unknown[]) => unknown;

/**
 * Retries a method of a provider or controller with the unnamed runner. Unless `options` give a filter,
 * an `HttpException` of 4xx other than 408 and 429 is not retried.
 */
export function Retryable<T = unknown>(options?: RetryableOptions<T>): RetryableDecorator;
/** Retries a method with the runner that was registered under `name`, with the same default filter. */
export function Retryable<T = unknown>(name: string, options?: RetryableOptions<T>): RetryableDecorator;
export function Retryable(first?: string | RetryableOptions, second?: RetryableOptions): RetryableDecorator {
  const [name, rawOptions = {}] = typeof first === 'string' ? [first, second] : [undefined, first];
  check('options', rawOptions, PLAIN_OBJECT);
  Object.keys(rawOptions).forEach(rejectStrategyOption);
  const options = parseObject<RunnerOptions>(rawOptions, createFields(RUNNER_RULES)).values;

  return (target, key, descriptor) => {
    rejectStandardDecorator(key);
    const method = descriptor?.value as AnyMethod | undefined;
    if (typeof target === 'function' || typeof method !== 'function') {
      const explanation =
        key === undefined
          ? 'not on a class: put it on each method to retry'
          : `and ${String(key)} is not one`;
      throw new TypeError(`@Retryable() goes on an instance method, ${explanation}`);
    }
    const label = `${target.constructor.name}.${String(key)}()`;

    // The container puts the runner on each instance, so two apps in one process are isolated.
    const runnerProperty = Symbol(`the runner of @Retryable() ${label}`);
    InjectBackOffRunner(name)(target, runnerProperty);

    const signalOptions = {
      signalIndex: getSignalIndex(target, key),
      timeoutAdvice: `It was not retried, as ${label} may still be running. Give it an @AttemptSignal() parameter, or set allowOverlap`,
    };
    const wrappers = new WeakMap<BackOffRunner, AnyMethod>();
    function callWithRetries(this: unknown, ...args: unknown[]): unknown {
      const runner = (this as Record<symbol, unknown> | undefined)?.[runnerProperty];
      if (!(runner instanceof BackOffRunner)) return Promise.reject(createNoRunnerError(label, name));
      if (!wrappers.has(runner))
        wrappers.set(
          runner,
          withRetries(createSetup(runner, options), rejectObservables(method!, label), signalOptions),
        );
      return wrappers.get(runner)!.apply(this, args);
    }
    descriptor.value = copyMetadata(callWithRetries, method) as typeof descriptor.value & AnyMethod;
  };
}

/** A standard decorator receives a context object where a legacy decorator receives the property key. */
function rejectStandardDecorator(key: string | symbol | DecoratorContext): void {
  if (typeof key !== 'object') return;
  throw new TypeError(
    `@Retryable() on ${String(key.name)} was compiled as a standard decorator, and Nest needs legacy decorators. ` +
      'Set "experimentalDecorators": true and "emitDecoratorMetadata": true in the tsconfig.json that covers this file.',
  );
}

function createSetup(runner: BackOffRunner, options: RunnerOptions): RunSetup {
  const hasOwnFilter = options.retryOn ?? options.retryIf;
  return withOptions(
    getSetup(hasOwnFilter ? runner : derive(runner, { neverRetry: isClientError })),
    options,
  );
}

function isClientError(error: unknown): boolean {
  const status = error instanceof HttpException ? error.getStatus() : 0;
  return status >= 400 && status < 500 && status !== 408 && status !== 429;
}

function rejectObservables(method: AnyMethod, label: string): AnyMethod {
  return async function (...args) {
    const result = await method.apply(this, args);
    assertNotObservable(result, label);
    return result;
  };
}

/** Nest keeps routes, guards and interceptors as metadata on the function itself. */
function copyMetadata(wrapper: AnyMethod, method: AnyMethod): AnyMethod {
  for (const key of Reflect.getOwnMetadataKeys(method)) {
    Reflect.defineMetadata(key, Reflect.getOwnMetadata(key, method), wrapper);
  }
  const { name, length } = Object.getOwnPropertyDescriptors(method);
  return Object.defineProperties(Object.assign(wrapper, method), { name: name!, length: length! });
}

function createNoRunnerError(label: string, name: string | undefined): Error {
  const quotedName = name?.trim() ? JSON.stringify(name) : '';
  const nameOption = quotedName && `name: ${quotedName}, `;
  return new Error(
    `@Retryable(${quotedName}) ${label} has no BackOffRunner. Nest injects one only into a class that it constructs itself, ` +
      'once the constructor has returned: not after `new`, from a factory, or where the runner is a mock. ' +
      "List the class in a module's providers, and get the instance from Nest. " +
      `In a test, import BackoffModule.register({ ${nameOption}strategy: "no-waiting" }).`,
  );
}
