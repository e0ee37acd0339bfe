import { BadGatewayException, Controller, Get, Injectable, Param } from '@nestjs/common';
import { BackOffRunner, NoWaitingBackoffStrategy } from '../../src/index.js';
import { AttemptSignal, BackoffModule, getBackOffRunnerToken, Retryable } from '../../src/nestjs/index.js';
import { boot } from '../support/nest.js';
import { never } from '../support/tasks.js';

type Call = (signal?: AbortSignal) => Promise<unknown>;
const unauthorised = Object.assign(new Error('Invalid key'), { statusCode: 401, status: 401, expose: true });

@Injectable()
class Client {
  @Retryable({ attemptTimeout: '20ms' })
  async timed(call: Call, @AttemptSignal() signal?: AbortSignal) {
    return call(signal);
  }

  @Retryable()
  async untimed(call: Call, @AttemptSignal() signal?: AbortSignal) {
    return call(signal);
  }

  @Retryable({ attemptTimeout: '20ms' })
  async withoutSignal(call: Call) {
    return call();
  }

  @Retryable({ attemptTimeout: 20, allowOverlap: 'yes' })
  async overlapping(call: Call) {
    return call();
  }
}

@Controller()
class Routes {
  attempts = 0;

  @Get('owner/:id')
  @Retryable({ attemptTimeout: '20ms' })
  async owner(@Param('id') id: string, @AttemptSignal() signal: AbortSignal) {
    return ++this.attempts < 2 ? never() : `${id} ${signal.aborted}`;
  }

  @Get('unmapped')
  unmapped() {
    throw unauthorised;
  }

  @Get('mapped')
  mapped() {
    throw new BadGatewayException('Billing is unavailable', { cause: unauthorised });
  }
}

const metadata = {
  imports: [BackoffModule.register({ strategy: 'no-waiting', maxAttempts: 3, budget: true })],
  providers: [Client],
  controllers: [Routes],
};
const createClient = async () => (await boot(metadata)).app.get(Client);

test('a timeout aborts the signal of its attempt, and is retried with a new one', async () => {
  const call = jest.fn().mockImplementationOnce(never).mockResolvedValue('ok');
  expect(await (await createClient()).timed(call)).toBe('ok');
  expect(call.mock.calls.map(([signal]) => signal.reason?.name)).toEqual(['AttemptTimeoutError', undefined]);
});

test('there is a signal with no timeout too, and null stands for none', async () => {
  const signal = await (await createClient()).untimed(async (signal) => signal, null as never);
  expect(signal).toMatchObject({ aborted: false });
});

test("the caller's signal reaches the method, and cancels the run", async () => {
  const controller = new AbortController();
  const call = jest.fn(async (signal?: AbortSignal) => {
    controller.abort('stop');
    throw new Error(`Heard ${signal?.reason}`);
  });
  await expect((await createClient()).untimed(call, controller.signal)).rejects.toBe('stop');
  expect(call).toHaveBeenCalledTimes(1);
  await expect(call.mock.results[0]!.value).rejects.toThrow('Heard stop');
});

test('any other argument for that parameter is rejected', async () => {
  await expect((await createClient()).untimed(never, 5 as never)).rejects.toThrow(
    'signal must be an AbortSignal',
  );
});

test("it works on a controller, beside Nest's own parameters", async () => {
  expect(await (await boot(metadata)).get('/owner/7')).toEqual({ status: 200, body: '7 false' });
});

test('without it, the timeout says why there was no retry, and what to write', async () => {
  const service = await createClient();
  await expect(service.withoutSignal(never)).rejects.toThrow(
    'after 20 ms. It was not retried, as Client.withoutSignal() may still be running. Give it an @AttemptSignal() parameter',
  );
  await expect(service.overlapping(never)).rejects.toThrow(/after 20 ms$/);
});

test('a validation error says what to write', () => {
  expect(() => (Retryable() as unknown as ClassDecorator)(Client)).toThrow('put it on each method');
  expect(() => Retryable({ maxAttempts: 2 } as never)).toThrow('Write { strategy: new');
  expect(() => Retryable({ attemptTimeout: '2 secs please' })).toThrow('attemptTimeout must be');
  expect(() => AttemptSignal()(Client, undefined, 0)).toThrow('one parameter');
  expect(() => AttemptSignal()(Client.prototype, 'timed', 0)).toThrow('one parameter');
});

test("the status of an upstream's http-errors error reaches the client unless it is mapped", async () => {
  const { get } = await boot(metadata);
  expect(await get('/unmapped')).toMatchObject({ status: 401 });
  expect(await get('/mapped')).toMatchObject({ status: 502 });
});

test("with the runner overridden, a test's failing calls are never queued", async () => {
  const runner = new BackOffRunner(new NoWaitingBackoffStrategy(5));
  const { app } = await boot(metadata, (builder) =>
    builder.overrideProvider(getBackOffRunnerToken()).useValue(runner),
  );
  const call = jest.fn().mockRejectedValue({ status: 503 });
  for (let run = 0; run < 50; run++) await app.get(Client).untimed(call).catch(String);
  expect(call).toHaveBeenCalledTimes(250);
});
