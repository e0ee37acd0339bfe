import type { Call, Program } from './program.js';

/** The fields of a window's limit mean nothing alone. */
const isAtomic = (value: object) => 'per' in value;

/** Takes parts out of a program for as long as it still fails. */
export async function shrinkProgram(program: Program, fails: (program: Program) => Promise<boolean>) {
  for (const smaller of generateSmallerValues(program)) {
    if (await fails(smaller as Program)) return shrinkProgram(smaller as Program, fails);
  }
  return program;
}

function* generateSmallerValues(value: unknown): Generator<unknown> {
  if (Array.isArray(value)) {
    const replaceItem = (index: number, items: unknown[]) =>
      value.flatMap((item, at) => (at === index ? items : [item]));
    for (const index of value.keys()) yield replaceItem(index, []);
    for (const [index, item] of value.entries()) {
      const innerCalls = (item as Call).steps?.flatMap((step) => step.calls ?? []);
      if (innerCalls?.length) yield replaceItem(index, innerCalls);
      for (const smaller of generateSmallerValues(item)) yield replaceItem(index, [smaller]);
    }
  } else if (typeof value === 'object' && value && !isAtomic(value)) {
    const fields = Object.entries(value);
    for (const field of fields) yield Object.fromEntries(fields.filter((other) => other !== field));
    for (const [name, part] of fields) {
      for (const smaller of generateSmallerValues(part)) yield { ...value, [name]: smaller };
    }
  }
}
