import type { IncomingMessage, ServerResponse } from 'node:http';
import {
  Controller,
  type ExecutionContext,
  Get,
  HttpException,
  Inject,
  Injectable,
  NotFoundException,
  Param,
  ParseIntPipe,
  Put,
  Query,
  Req,
  Res,
  Scope,
  SetMetadata,
  UseGuards,
} from '@nestjs/common';
import { Reflector, REQUEST } from '@nestjs/core';
import axios from 'axios';
import { of } from 'rxjs';
import ts from 'typescript';
import type { RunnerOptions } from '../../src/index.js';
import { BackoffModule, type BackoffModuleOptions, Retryable } from '../../src/nestjs/index.js';
import { reply, startServer } from '../support/http-server.cjs';
import { boot } from '../support/nest.js';
import { boom, failing, never } from '../support/tasks.js';

const registerPolicy = (options: BackoffModuleOptions = {}) =>
  BackoffModule.register({ strategy: 'no-waiting', maxAttempts: 3, ...options });

function listPermutations<T>(items: T[]): T[][] {
  if (items.length < 2) return [items];
  return items.flatMap((item) =>
    listPermutations(items.filter((other) => other !== item)).map((rest) => [item, ...rest]),
  );
}

@Injectable()
class RoleGuard {
  constructor(readonly reflector: Reflector) {}
  canActivate(context: ExecutionContext) {
    return (
      context.switchToHttp().getRequest().query.role === this.reflector.get('role', context.getHandler())
    );
  }
}

const DECORATORS = {
  Get: () => Get(':id'),
  UseGuards: () => UseGuards(RoleGuard),
  SetMetadata: () => SetMetadata('role', 'admin'),
  Retryable: () => Retryable() as MethodDecorator,
};

test.each(listPermutations(Object.keys(DECORATORS) as (keyof typeof DECORATORS)[]))(
  '@%s @%s @%s @%s keeps the route, guard, metadata and pipes',
  async (...order) => {
    const [a, b, c, d] = order.map((name) => DECORATORS[name]()) as [
      MethodDecorator,
      MethodDecorator,
      MethodDecorator,
      MethodDecorator,
    ];
    @Controller()
    class Orders {
      calls = 0;
      @a
      @b
      @c
      @d
      async find(@Param('id', ParseIntPipe) id: number, @Query('role') role: string) {
        if (++this.calls < 3) throw boom;
        return [id, role, this.calls];
      }
    }
    const { get } = await boot({ imports: [registerPolicy()], controllers: [Orders] });
    expect((await get('/7')).status).toBe(403);
    expect((await get('/seven?role=admin')).status).toBe(400);
    expect(await get('/7?role=admin')).toEqual({ status: 200, body: '[7,"admin",3]' });
    expect(Orders.prototype.find.name).toBe('find');
    expect(Orders.prototype.find).toHaveLength(2);
  },
);

function createServiceClass(decorator: ReturnType<typeof Retryable>) {
  @Injectable()
  class Service {
    @decorator
    call(task: () => Promise<unknown>) {
      return task();
    }
  }
  return Service;
}
const Service = createServiceClass(Retryable());

async function countCalls(service: InstanceType<typeof Service>, error: unknown = boom) {
  const task = failing(Infinity, error);
  await expect(service.call(task)).rejects.toBe(error);
  return task.mock.calls.length;
}

const cancelled = new DOMException('', 'AbortError');

test.each<[unknown, number, RunnerOptions?, RunnerOptions?]>([
  ...[400, 404, 499].map((status): [unknown, number] => [new HttpException(`${status}`, status), 1]),
  ...[399, 408, 429, 500].map((status): [unknown, number] => [new HttpException(`${status}`, status), 3]),
  [new HttpException('404, own retryIf', 404), 3, { retryIf: () => true }],
  [new HttpException('404, own retryOn', 404), 3, { retryOn: HttpException }],
  [new HttpException("404, the runner's retryIf", 404), 1, {}, { retryIf: () => true }],
  [new NotFoundException(), 1],
  [cancelled, 1],
  [cancelled, 3, {}, { retryIf: () => true }],
])('%s makes %d calls', async (...[error, calls, own, runnerOptions]) => {
  const Own = createServiceClass(Retryable(own));
  const { app } = await boot({ imports: [registerPolicy(runnerOptions)], providers: [Own] });
  expect(await countCalls(app.get(Own), error)).toBe(calls);
});

describe('calling a server with axios', () => {
  const http = axios.create({ proxy: false });

  async function callServer(answer: unknown, Caller = Service) {
    const server = await startServer([answer]);
    const { app } = await boot({ imports: [registerPolicy()], providers: [Caller] });
    const outcome = await app
      .get(Caller)
      .call(() => http.get(server.url))
      .catch((error) => error);
    await server.stop();
    return { outcome, requests: server.requests.length };
  }

  test.each([
    [400, 1],
    [401, 1],
    [404, 3],
    [503, 3],
  ])('a %d makes %d requests', async (status, requests) => {
    expect(await callServer(reply.status(status))).toMatchObject({ outcome: { status }, requests });
  });

  test('the wait is as long as Retry-After asks', async () => {
    const Reporting = createServiceClass(Retryable({ onRetry: ({ delay }) => Promise.reject(delay) }));
    const { outcome: delay } = await callServer(reply.status(429, { 'retry-after': '30' }), Reporting);
    expect(delay).toBeGreaterThanOrEqual(30_000);
    expect(delay).toBeLessThanOrEqual(36_000);
  });
});

describe('with the request as an argument', () => {
  @Controller()
  class Uploads {
    calls = 0;

    @Put('reads-then-fails')
    @Retryable()
    async readsThenFails(@Req() request: IncomingMessage) {
      const { length } = Buffer.concat(await request.toArray());
      if (++this.calls === 1) throw boom;
      return length;
    }

    @Put('fails-then-reads')
    @Retryable()
    async failsThenReads(@Req() request: IncomingMessage) {
      if (++this.calls === 1) throw boom;
      return Buffer.concat(await request.toArray()).length;
    }

    @Put('parsed')
    @Retryable()
    async parsed(@Req() request: IncomingMessage & { body: unknown }) {
      if (++this.calls === 1) throw boom;
      return request.body;
    }
  }

  async function put(path: string, body: string | Buffer, type = 'application/octet-stream') {
    const { app, url } = await boot({ imports: [registerPolicy()], controllers: [Uploads] });
    const headers = { 'content-type': type, connection: 'close' };
    const response = await fetch(`${url}/${path}`, { method: 'PUT', body, headers });
    return { status: response.status, body: await response.text(), calls: app.get(Uploads).calls };
  }

  const megabyte = Buffer.alloc(1_000_000);

  test('a call that has read the body is not repeated', async () => {
    expect(await put('reads-then-fails', megabyte)).toMatchObject({ status: 500, calls: 1 });
  });

  test('a call that has not is repeated, with the whole body', async () => {
    expect(await put('fails-then-reads', megabyte)).toEqual({ status: 200, body: '1000000', calls: 2 });
  });

  test('so is one whose JSON was parsed beforehand', async () => {
    const body = '{"id":7}';
    expect(await put('parsed', body, 'application/json')).toEqual({ status: 200, body, calls: 2 });
  });
});

test('a call that has begun to send its response is not repeated', async () => {
  @Controller()
  class Report {
    calls = 0;
    @Get()
    @Retryable()
    async rows(@Res() response: ServerResponse) {
      response.write('first,');
      if (++this.calls === 1) throw boom;
      response.end('second');
    }
  }
  const { app, get } = await boot({ imports: [registerPolicy()], controllers: [Report] });
  // Nest destroys the connection, so that the partial body can't pass for a whole one.
  await expect(get()).rejects.toThrow(/terminated|fetch failed/);
  expect(app.get(Report).calls).toBe(1);
});

test('a name picks the runner, and options add to it', async () => {
  const onRetry = jest.fn();
  const Named = createServiceClass(Retryable('payments', { onRetry }));
  const { app } = await boot({
    imports: [registerPolicy(), registerPolicy({ name: 'payments', maxAttempts: 5 })],
    providers: [Named],
  });
  expect(await countCalls(app.get(Named))).toBe(5);
  expect(onRetry).toHaveBeenCalledTimes(4);
  await expect(boot({ imports: [registerPolicy()], providers: [Named] })).rejects.toThrow(
    /BackOffRunner:payments/,
  );
});

test('a timeout is final, as the call is still running', async () => {
  const { app } = await boot({ imports: [registerPolicy({ attemptTimeout: 5 })], providers: [Service] });
  const task = jest.fn(never);
  await expect(app.get(Service).call(task)).rejects.toThrow('timed out');
  expect(task).toHaveBeenCalledTimes(1);
});

test('two apps in one process are isolated', async () => {
  const one = await boot({ imports: [registerPolicy({ maxAttempts: 2 })], providers: [Service] });
  const two = await boot({ imports: [registerPolicy({ maxAttempts: 4 })], providers: [Service] });
  expect(await countCalls(one.app.get(Service))).toBe(2);
  expect(await countCalls(two.app.get(Service))).toBe(4);
  await one.app.close();
  expect(await countCalls(two.app.get(Service))).toBe(4);
});

test('a subclass inherits it, and may add its own without touching the parent', async () => {
  @Injectable()
  class Child extends Service {
    @Retryable('other')
    async more() {}
  }
  const { app } = await boot({
    imports: [registerPolicy(), registerPolicy({ name: 'other' })],
    providers: [Child],
  });
  expect(await countCalls(app.get(Child))).toBe(3);
  expect(
    await countCalls((await boot({ imports: [registerPolicy()], providers: [Service] })).app.get(Service)),
  ).toBe(3);
});

test('a request-scoped provider retries with its own request', async () => {
  @Injectable({ scope: Scope.REQUEST })
  class Scoped {
    calls = 0;
    constructor(@Inject(REQUEST) readonly request: { url: string }) {}
    @Retryable()
    async url() {
      if (++this.calls < 3) throw boom;
      return this.request.url;
    }
  }
  @Controller()
  class Echo {
    constructor(readonly scoped: Scoped) {}
    @Get(':any')
    get() {
      return this.scoped.url();
    }
  }
  const { get } = await boot({ imports: [registerPolicy()], providers: [Scoped], controllers: [Echo] });
  expect(await Promise.all([get('/a'), get('/b')])).toEqual([
    { status: 200, body: '/a' },
    { status: 200, body: '/b' },
  ]);
});

test.each([() => of(1), async () => of(1)])(
  'an Observable is a clear error on the first call',
  async (source) => {
    const { app } = await boot({ imports: [registerPolicy()], providers: [Service] });
    const task = jest.fn(source as never);
    await expect(app.get(Service).call(task as never)).rejects.toThrow(
      'Service.call() returned an Observable. Pipe it through withBackoff from backoff-runner/rxjs',
    );
    expect(task).toHaveBeenCalledTimes(1);
  },
);

test.each<[string, () => Promise<InstanceType<typeof Service>>]>([
  ['new', async () => new Service()],
  [
    'a factory',
    async () =>
      (
        await boot({
          imports: [registerPolicy()],
          providers: [{ provide: Service, useFactory: () => new Service() }],
        })
      ).app.get(Service),
  ],
  [
    'an auto-mock',
    async () =>
      (
        await boot({ providers: [Service] }, (builder) => builder.useMocker(() => ({ wrap: jest.fn() })))
      ).app.get(Service),
  ],
])('an instance from %s is a clear error on the first call', async (_name, create) => {
  await expect((await create()).call(failing(0))).rejects.toThrow(
    '@Retryable() Service.call() has no BackOffRunner',
  );
});

test('the error for an instance with no runner gives the registration to write', async () => {
  class Billing {
    @Retryable('payments')
    async charge() {}
  }
  await expect(new Billing().charge()).rejects.toThrow(
    /^@Retryable\("payments"\) Billing.charge\(\) has no .*register\({ name: "payments", strategy: "no-waiting" }\)/,
  );
  await expect(new Service().call(failing(0))).rejects.toThrow('register({ strategy: "no-waiting" })');
});

test.each([
  ['class Billing { @Retryable() async charge() {} }', 'charge'],
  ['@Retryable() class Billing {}', 'Billing'],
])('compiled with standard decorators, %s names the compiler option', (source, name) => {
  const compiled = ts.transpile(source, { target: ts.ScriptTarget.ES2022 });
  expect(() => new Function('Retryable', compiled)(Retryable)).toThrow(
    new RegExp(
      `^@Retryable\\(\\) on ${name} was compiled as a standard decorator.*"experimentalDecorators": true`,
    ),
  );
});

test('invalid options and invalid targets are rejected where the class is defined', () => {
  expect(() => Retryable({ maxAttempts: 3 } as never)).toThrow('Unknown option "maxAttempts"');
  expect(() => Retryable()(Service, 'make', { value: async () => {} })).toThrow(
    'goes on an instance method, and make is not one',
  );
  expect(() => Retryable()({}, 'field', undefined as never)).toThrow('and field is not one');
});
