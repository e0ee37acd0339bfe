import type { BeforeApplicationShutdown, OnApplicationShutdown } from '@nestjs/common';
import type { BackOffRunner } from '../runner/back-off-runner.js';
import { Timer } from '../time/timer.js';

export type ShutdownHooks = BeforeApplicationShutdown & OnApplicationShutdown;

/**
 * Closes `runner` once the server has drained, or after `shutdownTimeout` milliseconds. Every version of Nest calls
 * all `onModuleDestroy` hooks first, and drains its servers between these two hooks.
 */
export function createShutdownHooks(runner: BackOffRunner, shutdownTimeout: number): ShutdownHooks {
  let timer: Timer | undefined;
  return {
    beforeApplicationShutdown() {
      // `app.close()` may be called twice. The timer is unreferenced, as a failed shutdown skips the next hook.
      timer ??= new Timer(shutdownTimeout, () => runner.close(), true);
    },
    onApplicationShutdown() {
      timer?.cancel();
      runner.close();
    },
  };
}
