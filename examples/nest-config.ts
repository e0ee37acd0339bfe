// Takes a policy from the .env file beside it, through @nestjs/config and a schema.
// Compile it with `npx tsc -p examples`, and then run `node examples/dist/nest-config.js` from the repository's root.
import { Injectable, Module } from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import { NestFactory } from '@nestjs/core';
import { giveUpOf } from 'backoff-runner';
import { type BackoffConfig, configFromEnv } from 'backoff-runner/config';
import { BackoffModule, Retryable } from 'backoff-runner/nestjs';
import { z } from 'zod';

@Injectable()
class Payments {
  constructor(private readonly config: ConfigService) {}

  @Retryable('payments')
  balance(): Promise<number> {
    return Promise.reject(new Error(this.config.getOrThrow<string>('PAYMENTS_URL')));
  }
}

// This is evaluated before the file is read, but its factory runs after.
@Module({
  imports: [
    BackoffModule.registerAsync({
      name: 'payments',
      inject: [ConfigService],
      useFactory: (config: ConfigService) => config.getOrThrow<BackoffConfig>('paymentsBackoff'),
    }),
  ],
  providers: [Payments],
})
class PaymentsModule {}

const schema = z.object({ PAYMENTS_URL: z.url() });

@Module({
  imports: [
    ConfigModule.forRoot({
      isGlobal: true,
      envFilePath: 'examples/.env',
      // The schema drops the variables that it doesn't list, so the policy is read here.
      validate: (env) => ({ ...schema.parse(env), paymentsBackoff: configFromEnv(env, 'BACKOFF_PAYMENTS_') }),
    }),
    PaymentsModule,
  ],
})
class AppModule {}

const app = await NestFactory.createApplicationContext(AppModule, { logger: ['error'] });
await app
  .get(Payments)
  .balance()
  .catch((error: Error) =>
    console.log(`Gave up on ${error.message} after ${giveUpOf(error)?.attempts} attempts`),
  );
await app.close();
