import { observeBudget, otelHooks } from 'backoff-runner/otel';

export const hooks = otelHooks();
export const options = { name: 'db', ...otelHooks() };
export const startObserving = (budget: Parameters<typeof observeBudget>[0]) => ({
  budget,
  stop: observeBudget(budget),
});
