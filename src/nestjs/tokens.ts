import { Inject } from '@nestjs/common';
import { BackOffRunner } from '../runner/back-off-runner.js';
import { check } from '../validation/check.js';
import { STRING } from '../validation/rules.js';

/** The token of a runner, for `overrideProvider` and `inject`. With no name it is the class `BackOffRunner`. */
export function getBackOffRunnerToken(name?: string): string | typeof BackOffRunner {
  return createNamedToken('BackOffRunner', name) ?? BackOffRunner;
}

/** The token of a strategy; with no name, the unnamed one. Overriding it changes its runner too. */
export function getBackoffStrategyToken(name?: string): string {
  return createNamedToken('BackoffStrategy', name) ?? 'BackoffStrategy';
}

/** Injects the runner that was registered under `name`; by default, the unnamed one. */
export function InjectBackOffRunner(name?: string): PropertyDecorator & ParameterDecorator {
  return Inject(getBackOffRunnerToken(name));
}

/** Injects the strategy that was registered under `name`; by default, the unnamed one. */
export function InjectBackoffStrategy(name?: string): PropertyDecorator & ParameterDecorator {
  return Inject(getBackoffStrategyToken(name));
}

function createNamedToken(kind: string, name: string | undefined): string | undefined {
  if (name !== undefined) check('name', name, STRING);
  return name?.trim() ? `${kind}:${name.trim()}` : undefined;
}
