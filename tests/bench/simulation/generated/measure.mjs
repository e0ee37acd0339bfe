import { PLAIN } from '../candidates.mjs';
import { runInThreads } from '../threads.mjs';
import { GENERATED_MODES } from './modes.mjs';

/** A job is deterministic, so ranges that overlap share its result. */
const resultsByJob = new Map();

function createJob(number, mode, name) {
  const isSameAsDefault = name === PLAIN && GENERATED_MODES[mode]?.affectsOnlyBudget;
  return { number, mode: isSameAsDefault ? undefined : mode, name };
}

/** Runs each scenario of a range once with each named candidate. Returns `{ number, results }` for each scenario. */
export async function measureGenerated({ first, count, mode, only = () => true }, names) {
  const numbers = Array.from({ length: count }, (_, index) => first + index).filter(only);
  const newJobs = numbers
    .flatMap((number) => names.map((name) => createJob(number, mode, name)))
    .filter((job) => !resultsByJob.has(JSON.stringify(job)));
  await runInThreads(new URL('scenario-worker.mjs', import.meta.url), newJobs, (job, result) =>
    resultsByJob.set(JSON.stringify(job), result),
  );
  const getResult = (number, name) => resultsByJob.get(JSON.stringify(createJob(number, mode, name)));
  return numbers.map((number) => ({
    number,
    results: Object.fromEntries(names.map((name) => [name, getResult(number, name)])),
  }));
}
