import { Injectable, Module } from '@nestjs/common';
import { BackOffRunner } from 'backoff-runner';
import { configFromEnv } from 'backoff-runner/config';
import { AttemptSignal, BackoffModule, Retryable } from 'backoff-runner/nestjs';

export const policy = { initialDelay: 100, jitter: 'none' as const, ...configFromEnv(process.env) };

@Injectable()
export class UsersService {
  callCount = 0;

  constructor(readonly runner: BackOffRunner) {}

  fetchUser(url: string) {
    return this.runner.run(({ signal }) => fetch(url, { signal }));
  }

  @Retryable()
  async failTwice(@AttemptSignal() signal?: AbortSignal) {
    if (++this.callCount < 3) throw new Error('Unavailable');
    return signal;
  }
}

@Module({ imports: [BackoffModule.register(policy)], providers: [UsersService] })
export class UsersModule {}
