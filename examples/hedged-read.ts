// The first replica hangs, so after 50 ms the hedge also calls the second.
import { setTimeout as sleep } from 'node:timers/promises';
import { Hedge } from 'backoff-runner';

const replicas = [
  { name: 'eu', latency: 60_000 },
  { name: 'us', latency: 10 },
];

await new Hedge({ after: 50 })
  .run(({ attempt, signal }) => {
    const { name, latency } = replicas[attempt - 1]!;
    return sleep(latency, `Answered by ${name}`, { signal });
  })
  .then(console.log);
