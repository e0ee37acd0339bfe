import { Controller, Get, Injectable, Module } from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import {
  BackOffRunner,
  type BackoffStrategy,
  LinearBackoffStrategy,
  NoWaitingBackoffStrategy,
  RetryBudget,
} from '../../src/index.js';
import {
  BackoffModule,
  getBackOffRunnerToken,
  getBackoffStrategyToken,
  InjectBackOffRunner,
  InjectBackoffStrategy,
} from '../../src/nestjs/index.js';
import { boot, warnings } from '../support/nest.js';
import { boom, failing } from '../support/tasks.js';

const countAttempts = (runner: BackOffRunner) =>
  runner.run(({ attempt }) => Promise.reject(attempt)).catch((attempt) => attempt);
const createNoWaitConfig = (maxAttempts: number) => ({ strategy: 'no-waiting', maxAttempts });

@Controller()
class Attempts {
  constructor(readonly runner: BackOffRunner) {}

  @Get()
  count() {
    return countAttempts(this.runner);
  }
}

@Module({ controllers: [Attempts] })
class Feature {}

test('the unnamed runner is injected by its class, in other modules too if it is global', async () => {
  const { get } = await boot({
    imports: [BackoffModule.register({ ...createNoWaitConfig(4), isGlobal: true }), Feature],
  });
  expect(await get()).toEqual({ status: 200, body: '4' });
  await expect(boot({ imports: [BackoffModule.register(), Feature] })).rejects.toThrow(/BackOffRunner/);
});

@Injectable()
class Named {
  constructor(
    @InjectBackOffRunner() readonly unnamed: BackOffRunner,
    @InjectBackOffRunner('payments') readonly payments: BackOffRunner,
    @InjectBackoffStrategy('search') readonly search: BackoffStrategy,
  ) {}
}

test('named runners and strategies coexist', async () => {
  const { app } = await boot({
    imports: [
      BackoffModule.register(createNoWaitConfig(2)),
      BackoffModule.register({ name: 'payments', ...createNoWaitConfig(3) }),
      BackoffModule.register({ name: ' search\r', strategy: 'linear' }),
    ],
    providers: [Named],
  });
  const { unnamed, payments, search } = app.get(Named);
  expect(await countAttempts(unnamed)).toBe(2);
  expect(await countAttempts(payments)).toBe(3);
  expect(search).toBeInstanceOf(LinearBackoffStrategy);
});

test('a name that nobody registered fails at boot', async () => {
  await expect(boot({ imports: [BackoffModule.register()], providers: [Named] })).rejects.toThrow(
    /BackOffRunner:payments/,
  );
});

test.each([
  [{ maxAttempts: NaN }, 'maxAttempts must be a whole number'],
  [{ name: 'payments', factor: 0 }, 'payments.factor must be'],
  [{ retries: 3 }, 'Unknown key "retries"'],
  [{ shutdownTimeout: '5.0' }, 'shutdownTimeout must be'],
  [{ name: 'hooks', strategy: 'sequence' }, 'hooks.delays is missing'],
  [{ logger: 'sometimes' }, 'logger must be true or false'],
])('%p fails at boot', async (config, message) => {
  await expect(boot({ imports: [BackoffModule.register(config)] })).rejects.toThrow(message);
});

test("a config class's getters count, and so does its budget", async () => {
  class Config {
    strategy = 'no-waiting';
    budget = { maxWait: '1m' };
    get maxAttempts() {
      return 2;
    }
  }
  const { app, get } = await boot({
    imports: [BackoffModule.register(new Config())],
    controllers: [Attempts],
  });
  expect(await get()).toEqual({ status: 200, body: '2' });
  expect(app.get(BackOffRunner).budget).toBeInstanceOf(RetryBudget);
});

describe('registerAsync', () => {
  @Injectable()
  class Factory {
    async createBackoffOptions() {
      return createNoWaitConfig(6);
    }
  }
  @Module({ providers: [Factory], exports: [Factory] })
  class FactoryModule {}

  test('takes config from @nestjs/config', async () => {
    const module = BackoffModule.registerAsync({
      imports: [
        ConfigModule.forRoot({
          ignoreEnvFile: true,
          load: [() => ({ retry: { strategy: 'No-Waiting', maxAttempts: '6' } })],
        }),
      ],
      inject: [ConfigService],
      useFactory: (config: ConfigService) => config.getOrThrow('retry'),
    });
    expect(await (await boot({ imports: [module], controllers: [Attempts] })).get()).toEqual({
      status: 200,
      body: '6',
    });
  });

  test.each([{ useClass: Factory }, { imports: [FactoryModule], useExisting: Factory }])(
    'takes config from %p',
    async (options) => {
      expect(
        await (
          await boot({ imports: [BackoffModule.registerAsync(options)], controllers: [Attempts] })
        ).get(),
      ).toEqual({ status: 200, body: '6' });
    },
  );

  test('isGlobal from a factory comes too late, and says so', async () => {
    const module = BackoffModule.registerAsync({ useFactory: () => ({ isGlobal: true, maxAttempts: 2 }) });
    await expect(boot({ imports: [module] })).rejects.toThrow(
      'isGlobal must be given to registerAsync itself',
    );
  });

  test('a factory that returns nothing fails at boot', async () => {
    const module = BackoffModule.registerAsync({ useFactory: () => undefined as never });
    await expect(boot({ imports: [module] })).rejects.toThrow(
      'config must be plain keys and values; received undefined',
    );
  });

  test.each([
    [{}, 'exactly one of useFactory, useClass and useExisting; received 0'],
    [{ useClass: Factory, useExisting: Factory }, 'received 2'],
    [{ useClass: Factory, maxAttempts: 3 }, 'Unknown option "maxAttempts"'],
  ])('rejects %p', (options, message) => {
    expect(() => BackoffModule.registerAsync(options)).toThrow(message);
  });
});

test.each([
  [getBackoffStrategyToken(), new NoWaitingBackoffStrategy(7)],
  [getBackOffRunnerToken(), new BackOffRunner(new NoWaitingBackoffStrategy(7))],
])('overriding %p changes the runner', async (token, value) => {
  const metadata = { imports: [BackoffModule.register({ initialDelay: '1h' })], controllers: [Attempts] };
  const { get } = await boot(metadata, (builder) => builder.overrideProvider(token).useValue(value));
  expect(await get()).toEqual({ status: 200, body: '7' });
});

test.each([
  [undefined, ['[payments] Attempt 1 failed. New attempt in 0s (TypeError ECONNRESET 503)']],
  [false, []],
  ['off', []],
])(
  "with logger %j, retries are logged without the error's message, and the user's hook runs",
  async (logger, lines) => {
    const onRetry = jest.fn();
    const { app } = await boot({
      imports: [BackoffModule.register({ name: 'payments', ...createNoWaitConfig(2), logger, onRetry })],
    });
    const error = Object.assign(new TypeError('GET /?api_key=hunter2', { cause: { code: 'ECONNRESET' } }), {
      status: 503,
    });
    await app.get<BackOffRunner>(getBackOffRunnerToken('payments')).run(failing(1, error));
    expect(warnings).toEqual(lines);
    expect(onRetry).toHaveBeenCalledTimes(1);
  },
);

test('a thrown string is not logged', async () => {
  const { app } = await boot({ imports: [BackoffModule.register(createNoWaitConfig(2))] });
  await app.get(BackOffRunner).run(failing(1, 'password=hunter2'));
  expect(warnings).toEqual(['Attempt 1 failed. New attempt in 0s']);
});

describe('shutdown', () => {
  test('ends a request in a long back-off after shutdownTimeout, so that the server can drain, and makes no further call', async () => {
    let waiting!: () => void;
    const onRetry = jest.fn(() => waiting());
    const { app, get } = await boot({
      imports: [BackoffModule.register({ initialDelay: '1h', shutdownTimeout: 20, onRetry })],
      controllers: [Attempts],
    });
    const response = get();
    await new Promise<void>((resolve) => (waiting = resolve));
    await app.close();
    expect(await response).toEqual({ status: 200, body: '1' });
  });

  test('leaves the runner open with closeOnShutdown false', async () => {
    const { app } = await boot({
      imports: [BackoffModule.register({ ...createNoWaitConfig(3), closeOnShutdown: false })],
    });
    const runner = app.get(BackOffRunner);
    await app.close();
    expect(await countAttempts(runner)).toBe(3);
  });

  test.each([false, true])(
    'a flush in onModuleDestroy is retried, where its module is global: %s',
    async (global) => {
      @Injectable()
      class Outbox {
        attempts: unknown;
        constructor(readonly runner: BackOffRunner) {}
        async onModuleDestroy() {
          this.attempts = await countAttempts(this.runner);
        }
      }
      @Module({ imports: [BackoffModule.register(createNoWaitConfig(3))], providers: [Outbox] })
      class OutboxModule {}

      const { app } = await boot({ imports: [{ module: OutboxModule, global }] });
      await app.close();
      expect(app.get(Outbox).attempts).toBe(3);
    },
  );

  test('a provider that awaits its runs in onModuleDestroy closes the runner first', async () => {
    @Injectable()
    class Poller {
      run: Promise<unknown>;
      constructor(readonly runner: BackOffRunner) {
        this.run = runner.run(failing()).catch((error) => error);
      }
      async onModuleDestroy() {
        this.runner.close();
        await this.run;
      }
    }
    const { app } = await boot({
      imports: [BackoffModule.register({ initialDelay: '1h' })],
      providers: [Poller],
    });
    await app.close();
    expect(await app.get(Poller).run).toBe(boom);
  });
});
