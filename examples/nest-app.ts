// Two named policies from the environment. Compile it with `npx tsc -p examples`, and then run:
//   BACKOFF_PAYMENTS_STRATEGY=linear BACKOFF_SEARCH_INITIAL_DELAY=20ms node examples/dist/nest-app.js
import { Controller, Get, Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { BackOffRunner } from 'backoff-runner';
import { configFromEnv } from 'backoff-runner/config';
import { BackoffModule, InjectBackOffRunner, Retryable } from 'backoff-runner/nestjs';

@Injectable()
class PaymentsService {
  private calls = 0;

  @Retryable('payments')
  async balance(): Promise<number> {
    if (++this.calls < 3) throw new Error('The bank is busy');
    return 100;
  }
}

@Controller()
class ShopController {
  constructor(
    private readonly payments: PaymentsService,
    @InjectBackOffRunner('search') private readonly search: BackOffRunner,
  ) {}

  @Get()
  async home(): Promise<object> {
    const offers = await this.search.run(({ attempt }) => {
      if (attempt < 2) throw new Error('The index is warming up');
      return ['tea'];
    });
    return { offers, balance: await this.payments.balance() };
  }
}

@Module({
  imports: [
    BackoffModule.registerAsync({
      name: 'payments',
      useFactory: () => configFromEnv(process.env, 'BACKOFF_PAYMENTS_'),
    }),
    BackoffModule.registerAsync({
      name: 'search',
      useFactory: () => configFromEnv(process.env, 'BACKOFF_SEARCH_'),
    }),
  ],
  controllers: [ShopController],
  providers: [PaymentsService],
})
class AppModule {}

const app = await NestFactory.create(AppModule, { logger: ['warn', 'error'] });
await app.enableShutdownHooks().listen(0, '127.0.0.1');
console.log(await (await fetch(await app.getUrl())).text());
await app.close();
