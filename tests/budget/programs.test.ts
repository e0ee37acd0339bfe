import { inspect } from 'node:util';
import { mockWarnings } from '../support/budget.js';
import { executeProgram } from './programs/execute.js';
import { generateMixedProgram } from './programs/mixed-program.js';
import { generateNestedProgram, type Program } from './programs/program.js';
import { shrinkProgram } from './programs/shrink.js';

// For a long run: PROGRAMS=20000 FIRST_SEED=1000 npm run jest -- programs.test
const PROGRAMS = Number(process.env.PROGRAMS ?? 300);
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 1);

type Generator = (seed: number) => Program;

beforeEach(mockWarnings);
afterEach(() => jest.restoreAllMocks());

/** Describes the violation of the first seed, with the smallest program found that violates the same rule. */
async function describeViolation(generate: Generator, rule: string, seeds: number[]) {
  const program = await shrinkProgram(
    generate(seeds[0]!),
    async (smaller) => (await executeProgram(smaller)).violation?.rule === rule,
  );
  const { violation } = await executeProgram(program);
  return [
    `Not true that ${rule}, in ${seeds.length} of ${PROGRAMS} programs. Seeds: ${seeds.slice(0, 10).join(', ')}`,
    `PROGRAMS=1 FIRST_SEED=${seeds[0]} shrinks to this, with ${violation?.detail}:`,
    inspect(program, { depth: null, compact: 8, breakLength: 110 }),
  ].join('\n');
}

test.each([
  ['nested runs', generateNestedProgram],
  ['unlike callers', generateMixedProgram],
])(
  'in any program of %s, every run settles, the guarantees hold and nothing leaks',
  async (_, generate) => {
    expect(PROGRAMS).toBeGreaterThan(0);
    const seedsByRule = new Map<string, number[]>();
    for (let seed = FIRST_SEED; seed < FIRST_SEED + PROGRAMS; seed++) {
      const { violation } = await executeProgram(generate(seed));
      if (violation) seedsByRule.set(violation.rule, [...(seedsByRule.get(violation.rule) ?? []), seed]);
    }

    const messages: string[] = [];
    for (const [rule, seeds] of seedsByRule) messages.push(await describeViolation(generate, rule, seeds));
    if (messages.length) throw new Error(messages.join('\n\n'));
  },
  60_000 + PROGRAMS * 100,
);

test('maxConcurrent holds in program 9548, whose keys wait for each other', async () => {
  expect((await executeProgram(generateNestedProgram(9548))).violation).toBeUndefined();
});

test('the programs of unlike callers reach the states limited and down, and a cooldown', async () => {
  const conditions: string[] = [];
  for (let seed = 1; seed <= 40; seed++)
    conditions.push(...(await executeProgram(generateMixedProgram(seed))).conditions);
  for (const expected of ['limited', 'down', 'cooldown'])
    expect(conditions.filter((condition) => condition === expected).length).toBeGreaterThanOrEqual(4);
});
