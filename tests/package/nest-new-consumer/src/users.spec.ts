import { Test, type TestingModule } from '@nestjs/testing';
import { BackOffRunner } from 'backoff-runner';
import { UsersModule, UsersService } from './users.module.js';

let app: TestingModule;
let users: UsersService;

beforeEach(async () => {
  app = await (await Test.createTestingModule({ imports: [UsersModule] }).compile()).init();
  users = app.get(UsersService);
});

afterEach(async () => {
  vi.useRealTimers();
  await app.close();
});

it('injects the runner by its class', async () => {
  expect(users.runner).toBeInstanceOf(BackOffRunner);
  expect(await (await users.fetchUser('data:,user')).text()).toBe('user');
});

it("retries a @Retryable method under Vitest's fake timers", async () => {
  vi.useFakeTimers();
  const result = users.failTwice();
  await vi.advanceTimersByTimeAsync(299);
  expect(users.callCount).toBe(2);
  await vi.advanceTimersByTimeAsync(1);
  expect(await result).toBeInstanceOf(AbortSignal);
});

it('closes a derived runner with `using`', async () => {
  function startRun() {
    using runner = users.runner.with({});
    return runner.run(({ attempt }) => Promise.reject(attempt));
  }
  await expect(startRun()).rejects.toBe(1);
});
