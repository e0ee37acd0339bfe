import type { Provider } from '@nestjs/common';
import { checkOptions, type Rules } from '../validation/check.js';
import { ARRAY, BOOLEAN, FUNCTION, STRING } from '../validation/rules.js';
import type { BackoffModuleAsyncOptions, BackoffOptionsFactory } from './module-options.js';

export const OPTIONS = Symbol('BackoffModuleOptions');

const RULES: Rules<BackoffModuleAsyncOptions> = {
  name: STRING,
  isGlobal: BOOLEAN,
  imports: ARRAY,
  inject: ARRAY,
  useFactory: FUNCTION,
  useClass: FUNCTION,
  useExisting: {
    accepts: 'a class, a string or a symbol',
    test: (value) => ['function', 'string', 'symbol'].includes(typeof value),
  },
};

/** The providers that yield `OPTIONS`, from whichever source was named. */
export function createOptionsProviders(options: BackoffModuleAsyncOptions): Provider[] {
  checkOptions(options, RULES);
  const { useFactory, inject = [], useClass, useExisting } = options;
  const sourceCount = [useFactory, useClass, useExisting].filter(Boolean).length;
  if (sourceCount !== 1) {
    throw new TypeError(
      `registerAsync needs exactly one of useFactory, useClass and useExisting; received ${sourceCount}`,
    );
  }
  if (useFactory) return [{ provide: OPTIONS, useFactory, inject }];
  const fromClass = {
    provide: OPTIONS,
    useFactory: (factory: BackoffOptionsFactory) => factory.createBackoffOptions(),
    inject: [useClass ?? useExisting!],
  };
  return useClass ? [useClass, fromClass] : [fromClass];
}
