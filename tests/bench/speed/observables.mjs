// withBackoff beside RxJS's own retry.
import { withBackoff } from 'backoff-runner/rxjs';
import { defer, lastValueFrom, range, retry, timer } from 'rxjs';
import { createOurRunner } from './libraries.mjs';
import { measureCalls } from './meters.mjs';
import { createTaskFailingTwice, succeed } from './tasks.mjs';

const OPERATORS = {
  ours: () => withBackoff(createOurRunner(1)),
  RxJS: () => retry({ count: 4, delay: (_error, retries) => timer(2 ** (retries - 1)) }),
};

function defineSubscriptionWorkload(createSource, concurrency) {
  const candidates = Object.entries(OPERATORS).map(([name, createOperator]) => [
    name,
    () => {
      const operator = createOperator();
      return measureCalls(() => lastValueFrom(createSource().pipe(operator)), concurrency);
    },
  ]);
  return Object.fromEntries(candidates);
}

export const OBSERVABLE_WORKLOADS = {
  'withBackoff, first try': defineSubscriptionWorkload(() => defer(succeed)),
  'withBackoff, 1,000 values': defineSubscriptionWorkload(() => range(1, 1_000)),
  'withBackoff, two failures': defineSubscriptionWorkload(() => defer(createTaskFailingTwice()), 1_000),
};
