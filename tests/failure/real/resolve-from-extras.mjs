import { registerHooks } from 'node:module';

/** From now on, every module that imports `packageName` gets the copy at the top of the extras. */
export function resolveFromExtras(packageName) {
  registerHooks({
    resolve: (specifier, context, resolve) =>
      resolve(specifier, specifier === packageName ? { ...context, parentURL: import.meta.url } : context),
  });
}
