import { seeded } from '../../support/random.cjs';
import type { Call, Failure, Program } from './program.js';

/** Groups of unlike callers under one key, with enough failures to start the adaptive limit, an outage or a cooldown. */
export function generateMixedProgram(seed: number): Program {
  const random: () => number = seeded(seed);
  const pick = <const T extends readonly unknown[]>(...choices: T) =>
    choices[Math.floor(random() * choices.length)] as T[number];
  const generateWithProbability = <T>(probability: number, generate: () => T) =>
    random() < probability ? generate() : undefined;

  function generateGroup(failure: Failure | undefined): Call[] {
    const timeout = pick(200, 1_000, 5_000, 30_000);
    const deadline = pick(
      'none',
      'totalTimeout',
      'totalTimeout',
      'signal',
      'cancel-only',
      'cancel-only',
      'shared',
    );
    const work = pick(1, 20, 100);
    const call: Call = {
      signal:
        deadline === 'signal'
          ? timeout
          : deadline === 'cancel-only' || deadline === 'shared'
            ? deadline
            : undefined,
      options: { totalTimeout: deadline === 'totalTimeout' ? timeout : undefined, weight: pick(1, 1, 2, 8) },
      steps: [{ work, calls: generateWithProbability(0.2, () => [{ steps: [{ work }] }]) }],
      failures: failure && Array.from({ length: pick(1, 2, 3, 3) }, () => failure),
    };
    const [start, interval] = [pick(0, 0, 50, 500, 2_000), pick(0, 0, 10, 100)];
    return Array.from({ length: pick(5, 12, 25) }, (_, index) => ({
      ...call,
      delay: start + index * interval,
    }));
  }

  function generateFailure(): Failure {
    return {
      status: pick(429, 429, 500, 503),
      retryAfter: generateWithProbability(0.4, () => pick(1, 5, 45)),
    };
  }

  const limits = {
    maxConcurrent: generateWithProbability(0.4, () => pick(2, 5, 10)),
    maxRate: generateWithProbability(0.2, () => ({ calls: pick(5, 20), per: pick(100, 1_000) })),
    maxWeight: generateWithProbability(0.25, () => ({ weight: pick(10, 40), per: pick(100, 1_000) })),
  };
  const failureProbability = pick(0, 0.5, 0.5, 0.5, 0.7);
  const calls = Array.from({ length: pick(2, 3, 4) }, () =>
    generateGroup(generateWithProbability(failureProbability, generateFailure)),
  ).flat();
  // Drops the fields that are undefined.
  return JSON.parse(JSON.stringify({ limits, calls }));
}
