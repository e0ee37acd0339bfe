// A custom strategy overrides baseDelay, and inherits maxAttempts, maxDelay, the jitter and the timer.
import { AbstractBackoffStrategy, BackOffRunner, logRetries, NoJitter } from 'backoff-runner';

class QuadraticBackoffStrategy extends AbstractBackoffStrategy {
  protected baseDelay(attempt: number): number {
    return this.initialDelay * attempt ** 2;
  }
}

const strategy = new QuadraticBackoffStrategy(10, 5, { jitter: new NoJitter() });

await new BackOffRunner(strategy, { onRetry: logRetries(console.log) })
  .run(({ attempt }) => {
    if (attempt < 4) throw new Error('Not yet');
    return `Done at attempt ${attempt}`;
  })
  .then(console.log);
