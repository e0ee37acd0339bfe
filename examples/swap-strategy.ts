// The strategy comes from a JSON file (the argument, or backoff.json), and the environment overrides it:
//   BACKOFF_STRATEGY=fibonacci node examples/swap-strategy.ts
import { resolve } from 'node:path';
import { configFromEnv, createRunner } from 'backoff-runner/config';

async function main(file = resolve(import.meta.dirname, 'backoff.json')): Promise<void> {
  const { default: fromFile } = await import(resolve(file), { with: { type: 'json' } });
  const runner = createRunner({ ...fromFile, ...configFromEnv(process.env) });

  const waits: number[] = [];
  await runner
    .run(() => Promise.reject(new Error('Down')), { onRetry: ({ delay }) => waits.push(delay) })
    .catch(() => console.log(`Gave up after waits of [${waits.join(', ')}] ms`));
}

main(process.argv[2]).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
