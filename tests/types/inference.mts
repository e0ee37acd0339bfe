// Compiled, never run.
import {
  BackOffRunner,
  executeExponentialBackoff,
  type AbstractBackoffStrategy,
  type BackoffStrategy,
} from 'backoff-runner';
import { bullmqBackoff } from 'backoff-runner/adapters';
import { configFromEnv, createRunner, createStrategy } from 'backoff-runner/config';
import { createRetryingFetch } from 'backoff-runner/http';
import { Retryable } from 'backoff-runner/nestjs';
import { withBackoff } from 'backoff-runner/rxjs';
import { expectTypeOf } from 'expect-type';
import type { Observable } from 'rxjs';

declare const runner: BackOffRunner;
declare const custom: BackoffStrategy;
declare function rowsAfter(last: Row | undefined): AsyncGenerator<Row>;
type Row = { id: number };

// run
expectTypeOf(runner.run(() => 1)).toEqualTypeOf<Promise<number>>();
expectTypeOf(runner.run(async ({ attempt }) => `${attempt}`)).toEqualTypeOf<Promise<string>>();
expectTypeOf(
  executeExponentialBackoff(async () => [1], { retryIfResult: (list) => !list.length }),
).toEqualTypeOf<Promise<number[]>>();
void runner.run(({ signal }) => expectTypeOf(signal).toEqualTypeOf<AbortSignal>());
runner.iterate(({ signal }) => [expectTypeOf(signal).toEqualTypeOf<AbortSignal>()]);
void executeExponentialBackoff(({ signal }) => expectTypeOf(signal).toEqualTypeOf<AbortSignal>());
expectTypeOf(runner).toExtend<Disposable>();
void runner.run(async ({ attempt }) => ({ id: attempt }), { retryIfResult: (row) => row.id > 0 });
void runner.run(() => 1, {
  retryOn: [TypeError, RangeError],
  retryIf: (error) => expectTypeOf(error).toBeUnknown(),
});
new BackOffRunner(custom, { retryIfResult: (response: Response) => !response.ok });
// @ts-expect-error: the filter is for another type of value.
void runner.run(() => 1, { retryIfResult: (text: string) => !text });
// @ts-expect-error: there is no such option.
void runner.run(() => 1, { retries: 3 });

// wrap
const wrapped = runner.wrap(function (this: Row, _text: string, _flag?: boolean) {
  return this.id;
});
expectTypeOf(wrapped).toEqualTypeOf<(this: Row, text: string, flag?: boolean) => Promise<number>>();
expectTypeOf(
  runner.wrap(async (id: number) => ({ id }), { retryIfResult: (row) => row.id > 0 })(1),
).toEqualTypeOf<Promise<Row>>();

// iterate
for await (const row of runner.iterate(({ last }) => rowsAfter(last))) expectTypeOf(row).toEqualTypeOf<Row>();
for await (const text of runner.iterate(async () => ['a'])) expectTypeOf(text).toEqualTypeOf<string>();
for await (const id of runner.iterate(() => [Promise.resolve(1)])) expectTypeOf(id).toEqualTypeOf<number>();
runner.iterate<Row>(({ last }) => {
  expectTypeOf(last).toEqualTypeOf<Row | undefined>();
  return rowsAfter(last);
});

// rxjs
declare const rows: Observable<Row>;
expectTypeOf(rows.pipe(withBackoff(runner))).toEqualTypeOf<Observable<Row>>();
expectTypeOf(rows.pipe(withBackoff(runner, { retryIfResult: (row) => row.id < 0 }))).toEqualTypeOf<
  Observable<Row>
>();

// config
expectTypeOf(createStrategy({ strategy: 'linear' })).toEqualTypeOf<AbstractBackoffStrategy>();
expectTypeOf(createStrategy({ strategy: custom })).toEqualTypeOf<BackoffStrategy>();
bullmqBackoff(createStrategy({ maxAttempts: '3', ...configFromEnv(process.env) }));
createRunner({ maxAttempts: process.env.ATTEMPTS, budget: { maxWait: '5s' }, onRetry: null });

// http
expectTypeOf(createRetryingFetch(runner)).toEqualTypeOf<typeof fetch>();

// nestjs
export class Service {
  @Retryable('payments', { attemptTimeout: 1 })
  async generic<T>(value: T): Promise<T> {
    return value;
  }

  // @ts-expect-error: a retried method can't stay synchronous.
  @Retryable()
  sync(): number {
    return 1;
  }

  // @ts-expect-error: the failures of an Observable can't be seen.
  @Retryable()
  stream(source: Observable<number>): Observable<number> {
    return source;
  }
}
