import type { FactoryProvider, ModuleMetadata, Type } from '@nestjs/common';
import type { BackoffConfig, Setting } from '../config/backoff-config.js';
import type { Catalogue } from '../config/catalogue.js';

/** Any `createRunner` config, your own `strategies` and `jitters`, and how the runner takes part in the app. */
export interface BackoffModuleOptions extends BackoffConfig, Catalogue {
  /** Logs each retry, and each change of the budget's state, through Nest's `Logger`. Default: true. */
  logger?: Setting<boolean>;
  /** Closes the runner when the app shuts down: once the server has drained, or after `shutdownTimeout`. Default: true. */
  closeOnShutdown?: Setting<boolean>;
  /** For how long requests keep their retries while the server drains. A duration, or `"unlimited"`. Default: 5 s. */
  shutdownTimeout?: Setting<number>;
}

/** What `BackoffModule.register` takes. `name` is what the runner is injected by; by default it is the unnamed one. */
export interface BackoffModuleSyncOptions extends BackoffModuleOptions {
  /** Makes the runner and its strategy visible in every module. Default: false. */
  isGlobal?: boolean | undefined;
}

/** What `useClass` and `useExisting` point to. */
export interface BackoffOptionsFactory {
  createBackoffOptions(): BackoffModuleOptions | Promise<BackoffModuleOptions>;
}

/** What `BackoffModule.registerAsync` takes: exactly one of `useFactory`, `useClass` and `useExisting`. */
export interface BackoffModuleAsyncOptions
  extends Pick<ModuleMetadata, 'imports'>, Pick<BackoffModuleSyncOptions, 'isGlobal'> {
  /** What the runner is injected by. Default: it is the unnamed one. */
  name?: string | undefined;
  inject?: FactoryProvider['inject'];
  useFactory?(this: void, ...injected: unknown[]): BackoffModuleOptions | Promise<BackoffModuleOptions>;
  useClass?: Type<BackoffOptionsFactory>;
  useExisting?: Type<BackoffOptionsFactory> | string | symbol;
}
