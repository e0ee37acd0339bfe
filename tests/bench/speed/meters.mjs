import { setMaxListeners } from 'node:events';
import { setImmediate as nextIteration } from 'node:timers/promises';

function getCpuTime() {
  const { user, system } = process.cpuUsage();
  return (user + system) * 1000;
}

function getHeapUsed() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

/** Nanoseconds of CPU for each call, with `concurrency` calls in flight, after a warm-up. */
export async function measureCalls(call, concurrency = 1, duration = concurrency > 1 ? 1_000 : 400) {
  async function callSequentially(count) {
    for (let index = 0; index < count; index++) await call();
  }
  async function measureFor(milliseconds) {
    const batch = concurrency > 1 ? 2 : 2_000;
    const end = performance.now() + milliseconds;
    const start = getCpuTime();
    let calls = 0;
    while (performance.now() < end) {
      await Promise.all(Array.from({ length: concurrency }, () => callSequentially(batch)));
      calls += concurrency * batch;
    }
    return (getCpuTime() - start) / calls;
  }
  await measureFor(duration);
  return { ns: await measureFor(duration) };
}

/** `count` runs fail once and wait on one signal, then are aborted: the CPU and the heap of each. */
export async function measureWaitingRuns(start, count) {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const task = async () => {
    throw new Error('Unavailable');
  };
  // A deep stack trace would hide what the library itself holds.
  Error.stackTraceLimit = 1;
  const runs = Array(count).fill(undefined);
  let ended = 0;
  const onEnd = () => ended++;

  const heapBefore = getHeapUsed();
  let ns = -getCpuTime();
  for (let index = 0; index < count; index++) runs[index] = start(task, controller.signal);
  await nextIteration();
  ns += getCpuTime();
  const bytes = getHeapUsed() - heapBefore;

  ns -= getCpuTime();
  const allEnded = Promise.all(runs.map((run) => run.catch(onEnd)));
  controller.abort();
  await allEnded;
  ns += getCpuTime();
  if (ended !== count) throw new Error(`Only ${ended} of ${count} runs were cancelled`);
  return { ns: ns / count, bytes: bytes / count };
}
