/** Runs the functions of `sections` that `names` selects, in that order, and prints the duration of each. */
export async function runSections(sections, names) {
  const unknownName = names.find((name) => !Object.hasOwn(sections, name));
  if (unknownName) {
    throw new Error(`Unknown section "${unknownName}": expected one of ${Object.keys(sections).join(', ')}`);
  }
  for (const name of names) {
    const startedAt = performance.now();
    await sections[name]();
    console.log(`Section ${name} took ${Math.round((performance.now() - startedAt) / 1000)} s.\n`);
  }
}
