// @nestjs/axios is ESM only, so it runs here. Each message asks for one request, and is told how it ended.
import 'reflect-metadata';
import { HttpModule, HttpService } from '@nestjs/axios';
import { Test } from '@nestjs/testing';
import { BackOffRunner, ConstantBackoffStrategy, NoJitter } from 'backoff-runner';
import { BackoffModule } from 'backoff-runner/nestjs';
import { withBackoff } from 'backoff-runner/rxjs';
import { firstValueFrom, fromEvent, takeUntil } from 'rxjs';

const app = await Test.createTestingModule({
  imports: [HttpModule.register({ proxy: false }), BackoffModule.register()],
}).compile();
const http = app.get(HttpService);

const events = [];
const runner = new BackOffRunner(new ConstantBackoffStrategy(1, 3, { jitter: new NoJitter() }), {
  onRetry: ({ delay }) => events.push(delay >= 50 ? 'asked wait' : 'wait'),
  onSuccess: () => events.push('success'),
  onGiveUp: ({ reason }) => events.push(reason),
});

const USES = {
  plain: (url) => firstValueFrom(http.get(url).pipe(withBackoff(runner))),
  injected: (url) => firstValueFrom(http.get(url).pipe(withBackoff(app.get(BackOffRunner)))),
  timeout: (url) => firstValueFrom(http.get(url).pipe(withBackoff(runner, { attemptTimeout: 1_500 }))),
  leave: (url) =>
    firstValueFrom(http.get(url).pipe(withBackoff(runner), takeUntil(fromEvent(process, 'message')))),
  run: (url) => runner.run(() => http.get(url)),
};

process.on('message', async ({ use, url }) => {
  if (!use) return;
  const result = await USES[use](url).then(
    ({ data }) => data,
    (error) => error.status ?? error.name,
  );
  setImmediate(() => process.send({ result, events: events.splice(0) }));
});
process.send('ready');
