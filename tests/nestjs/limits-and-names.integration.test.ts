import { type ArgumentsHost, Catch, Controller, Get, Injectable, Logger } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { configFromEnv } from '../../src/config/index.js';
import { BackOffRunner, BudgetRefusedError, NoWaitingBackoffStrategy, RetryBudget } from '../../src/index.js';
import { BackoffModule, Retryable } from '../../src/nestjs/index.js';
import { boot } from '../support/nest.js';
import { failing } from '../support/tasks.js';

const ownRunner = new BackOffRunner(new NoWaitingBackoffStrategy(1), {
  budget: new RetryBudget({ maxWait: 0, maxRate: { calls: 1, per: 3_600_000 } }),
});

@Controller()
class RatesController {
  @Get()
  @Retryable()
  async rates() {
    return 'ok';
  }

  @Get('own')
  own() {
    return ownRunner.run(() => 'ok');
  }
}

const createHourlyLimitApp = () => ({
  imports: [
    BackoffModule.register({
      budget: { maxWait: 0 },
      ...configFromEnv({ BACKOFF_BUDGET_MAX_RATE: '1/hour' }),
    }),
  ],
  controllers: [RatesController],
});

test('a budget rejection in a handler becomes a 503, and is not logged as an error', async () => {
  const logged = jest.spyOn(Logger.prototype, 'error');
  const { get } = await boot(createHourlyLimitApp());
  expect((await get()).status).toBe(200);
  expect(await get()).toEqual({
    status: 503,
    body: expect.stringContaining('The retry budget rejected a run'),
  });
  expect(logged).not.toHaveBeenCalled();
});

test('it is a 503 from a runner that the module did not make, too', async () => {
  const { get } = await boot(createHourlyLimitApp());
  await get('/own');
  expect((await get('/own')).status).toBe(503);
});

test("the app's own filter still gets it", async () => {
  @Catch(BudgetRefusedError)
  class Fallback {
    catch(_error: unknown, host: ArgumentsHost) {
      host.switchToHttp().getResponse().send('cached');
    }
  }
  const { get } = await boot({
    ...createHourlyLimitApp(),
    providers: [{ provide: APP_FILTER, useClass: Fallback }],
  });
  await get();
  expect((await get()).body).toBe('cached');
});

test('a custom strategy can be named, and a method can have another', async () => {
  @Injectable()
  class Service {
    @Retryable()
    usual(task: () => Promise<string>) {
      return task();
    }

    @Retryable({ strategy: new NoWaitingBackoffStrategy(2) })
    brief(task: () => Promise<string>) {
      return task();
    }
  }
  const module = BackoffModule.registerAsync({
    useFactory: () => ({
      ...configFromEnv({ BACKOFF_STRATEGY: 'Eager', BACKOFF_MAX_ATTEMPTS: '3' }),
      strategies: { eager: ({ maxAttempts }) => new NoWaitingBackoffStrategy(2 * maxAttempts) },
    }),
  });
  const service = (await boot({ imports: [module], providers: [Service] })).app.get(Service);
  const [usual, brief] = [failing(), failing()];
  await Promise.allSettled([service.usual(usual), service.brief(brief)]);
  expect(usual).toHaveBeenCalledTimes(6);
  expect(brief).toHaveBeenCalledTimes(2);
});
