// A real app, on the port and the platform given as its arguments.
import type { Readable } from 'node:stream';
import { HttpModule, HttpService } from '@nestjs/axios';
import {
  Controller,
  Get,
  Injectable,
  Module,
  NotFoundException,
  Param,
  ParseIntPipe,
  Put,
  Query,
  Req,
  Scope,
  UseGuards,
} from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { BackOffRunner, ConstantBackoffStrategy } from 'backoff-runner';
import { AttemptSignal, BackoffModule, InjectBackOffRunner, Retryable } from 'backoff-runner/nestjs';
import { firstValueFrom } from 'rxjs';

const [port, platform] = process.argv.slice(2);

@Injectable({ scope: Scope.REQUEST })
class Counter {
  calls = 0;

  @Retryable()
  async reach(target: number) {
    this.calls++;
    if (target === 0) throw new NotFoundException(`${this.calls} call`);
    if (this.calls < target) throw new Error('Not yet');
    return this.calls;
  }
}

const countAttempts = (runner: BackOffRunner) =>
  runner.run(({ attempt }) => Promise.reject(attempt)).catch(Number);

let isUpstreamUp = false;

@Injectable()
class Outbox {
  constructor(private readonly runner: BackOffRunner) {}

  async onModuleDestroy() {
    console.log(`flushed in ${await countAttempts(this.runner)} attempts`);
    setTimeout(() => (isUpstreamUp = true), 200);
  }
}

const timeouts: unknown[] = [];
const featureRunners: BackOffRunner[] = [];

@Controller()
class Routes {
  constructor(
    private readonly counter: Counter,
    private readonly http: HttpService,
    @InjectBackOffRunner('slow') private readonly slow: BackOffRunner,
  ) {}

  @Get('reach/:target')
  reach(@Param('target', ParseIntPipe) target: number) {
    return this.counter.reach(target);
  }

  @Get('features')
  async features() {
    const attempts = await Promise.all(featureRunners.map(countAttempts));
    return attempts.sort();
  }

  @Get('upstream')
  @Retryable()
  async upstream(@Query('url') url: string) {
    await firstValueFrom(this.http.get(url, { proxy: false }));
  }

  @Put('upload')
  @Retryable()
  async upload(@Req() request: Readable & { raw?: Readable }) {
    const { length } = Buffer.concat(await (request.raw ?? request).toArray());
    if (length) throw new Error('The disk is full');
  }

  @Get('hangs/:name')
  @Retryable({ attemptTimeout: '20ms', onRetry: ({ error }) => timeouts.push(error) })
  async hangs(@AttemptSignal() signal: AbortSignal, @Param('name') name: string) {
    if (timeouts.length < 2) await new Promise((_, reject) => signal.addEventListener('abort', reject));
    return `${name} after ${timeouts.length} timeouts`;
  }

  @Get('guarded')
  @Retryable()
  @UseGuards({ canActivate: () => false })
  async guarded() {}

  /** Its short back-offs succeed only while the server drains. Its long one lasts until `shutdownTimeout`. */
  @Get('slow')
  async wait() {
    await this.slow.run(() => isUpstreamUp || Promise.reject(new Error('The upstream is down')), {
      strategy: new ConstantBackoffStrategy(20, Infinity),
      onRetry: ({ attempt }) => attempt === 1 && console.log('waiting'),
    });
    return this.slow.run(({ attempt }) => Promise.reject(`gave up at attempt ${attempt}`)).catch(String);
  }
}

/** Modules whose registrations differ only in what a closure holds. */
function createFeatureModule(maxAttempts: number) {
  @Module({ imports: [BackoffModule.register({ strategy: 'no-waiting', maxAttempts })] })
  class Feature {
    constructor(runner: BackOffRunner) {
      featureRunners.push(runner);
    }
  }
  return Feature;
}

@Module({
  imports: [
    HttpModule,
    BackoffModule.register({ strategy: 'no-waiting' }),
    BackoffModule.registerAsync({
      name: 'slow',
      useFactory: async () => ({ initialDelay: '1h', shutdownTimeout: '2s' }),
    }),
    createFeatureModule(2),
    createFeatureModule(4),
  ],
  controllers: [Routes],
  providers: [Counter, Outbox],
})
class App {}

function unbufferedFastify() {
  const adapter = new FastifyAdapter();
  adapter
    .getInstance()
    .addContentTypeParser('application/octet-stream', (_request, _body, done) => done(null));
  return adapter;
}

const app =
  platform === 'fastify'
    ? await NestFactory.create(App, unbufferedFastify(), { logger: ['error'] })
    : await NestFactory.create(App, { logger: ['error'] });
await app.enableShutdownHooks().listen(Number(port), '127.0.0.1');
console.log('ready');
