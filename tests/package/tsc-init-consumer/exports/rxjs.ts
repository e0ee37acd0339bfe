import { withBackoff } from 'backoff-runner/rxjs';

export const createOperator = (...args: Parameters<typeof withBackoff<number>>) => ({
  runner: args[0],
  options: { ...args[1] },
  operator: withBackoff(...args),
});
