// The connection drops after every third row. Each row still arrives once.
import { BackOffRunner, ExponentialBackoffStrategy, logRetries } from 'backoff-runner';

async function* rowsAfter(cursor: number): AsyncGenerator<number> {
  for (let id = cursor + 1; id <= 8; id++) {
    yield id;
    if (id % 3 === 0) throw new Error('Connection lost');
  }
}

const runner = new BackOffRunner(new ExponentialBackoffStrategy(50, 3), {
  onRetry: logRetries(console.warn),
});
for await (const id of runner.iterate<number>(({ last }) => rowsAfter(last ?? 0))) console.log(`Row ${id}`);
