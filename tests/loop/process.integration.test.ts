// What only a real process shows: its exit, its warnings, its stack traces and its heap.
import { printedBy } from '../support/script.js';
import { node } from '../support/subprocess.js';

test('an attempt that rejects after its timeout is no unhandled rejection', async () => {
  const script = `
    const late = () => sleep(30).then(() => Promise.reject(new Error('late')));
    console.log(await runnerOf(1, 2, { attemptTimeout: 5 }).run(late).catch((error) => error.name));`;
  expect(await printedBy(script)).toBe('AttemptTimeoutError');
});

test('a task and an onRetry that both throw give one rejection, and the process exits', async () => {
  const script = `
    const runner = runnerOf(3_600_000, 2, { onRetry: () => Promise.reject('hook') });
    console.log(await runner.run(() => Promise.reject('task')).catch(String));`;
  expect(await printedBy(script)).toBe('hook');
});

test('a sleep that a strategy drops is no unhandled rejection', async () => {
  const script = `
    const backOff = async (attempt, error, { sleep }) => { sleep(1_000); throw error; };
    console.log(await new lib.BackOffRunner({ backOff }).run(() => Promise.reject('task')).catch(String));`;
  expect(await printedBy(script)).toBe('task');
});

test('1,000 runs on one signal raise no listener warning', async () => {
  const script = `
    const runner = runnerOf(5, 2, { signal: new AbortController().signal, attemptTimeout: 10_000 });
    const task = ({ attempt, signal }) => (signal && attempt === 1 ? sleep(1).then(() => Promise.reject()) : 1);
    console.log((await Promise.all(Array.from({ length: 1_000 }, () => runner.run(task)))).length);`;
  expect(await printedBy(script)).toBe('1000');
});

test('with unref the process exits during a wait, in line too', async () => {
  const script = `
    const options = { unref: true, totalTimeout: 9e6, budget: new lib.RetryBudget() };
    runnerOf(3_600_000, 2, options).run(() => Promise.reject());
    await Promise.allSettled(Array.from({ length: 20 }, () => runnerOf(0, 1, options).run(() => Promise.reject())));
    runnerOf(0, 2, options).run(() => Promise.reject());
    process.on('exit', () => console.log(options.budget.waiting));`;
  expect(await printedBy(script)).toBe('1');
});

test.each([
  ['run', 'runner.run(task)'],
  ['a timed run', 'runner.run(task, { attemptTimeout: 5_000 })'],
  ['a run that times out', 'runner.run(() => sleep(50), { attemptTimeout: 1 })'],
  ['retryIfResult', 'runner.run(task, { retryIfResult: () => false })'],
  ['wrap', 'runner.wrap(task)()'],
  ['iterate', 'runner.iterate(task).next()'],
  [
    'the one-call form',
    'lib.executeExponentialBackoff(task, { initialDelay: 1 }).catch((error) => { throw error.cause; })',
  ],
])('the async stack trace of %s reaches the caller', async (_name, call) => {
  const script = `
    const runner = runnerOf(1, 2);
    async function task() { await sleep(1); throw new Error('boom'); }
    async function theCaller() { await ${call}; }
    console.log(await theCaller().catch((error) => error.stack));`;
  expect(await printedBy(script)).toContain('async theCaller');
});

test.each([
  [
    'a run with no limit',
    `await runnerOf(0, Infinity, { signal }).run(({ attempt }) => {
      measure(attempt);
      if (attempt < LAST) throw 'again';
    });`,
  ],
  [
    'runs with a timeout on one long-lived signal',
    `const runner = runnerOf(0, 2, { signal, attemptTimeout: 1_000, budget: new lib.RetryBudget() });
    for (let count = 1; count <= LAST; count++) {
      await runner.with({}).run(({ signal }) => signal.aborted);
      // A signal that can no longer be reached is released in a later iteration of the event loop.
      // gc() takes no argument here: with one, even undefined, it collects only the young generation.
      if (count % 10_000 === 0) for (let turn = 0; turn < 3; turn++) await sleep(5).then(() => gc());
      measure(count);
    }`,
  ],
])('memory is flat over %s', async (_name, work) => {
  const script = `
    const { signal } = new AbortController();
    const [FIRST, LAST] = [10_000, 60_000];
    let before;
    function measure(count) {
      if (count === FIRST) before = heap();
      if (count === LAST) console.log((heap() - before) / (LAST - FIRST));
    }
    ${work}`;
  expect(parseFloat(await printedBy(script))).toBeLessThan(8);
});

test('100,000 runs wait in line; half leave from the middle, and the rest are served oldest first', async () => {
  const script = `
    const budget = new lib.RetryBudget();
    const runner = runnerOf(0, 2, { budget });
    await Promise.allSettled(Array.from({ length: 10 }, () => runnerOf(0, 1, { budget }).run(() => Promise.reject())));
    const leavers = new AbortController();
    const served = [];
    const runs = Array.from({ length: 100_000 }, (_, id) =>
      runner.run(() => served.push(id), id % 2 ? { signal: leavers.signal } : {}).catch(() => {}));
    const lengths = [budget.waiting, (leavers.abort(), budget.waiting)];
    await Promise.all(runs);
    // Probes and checks come from both ends of the line.
    const outOfOrder = served.filter((id, index) => id < served[index - 1]).length;
    console.log(...lengths, budget.waiting, served.length, outOfOrder < 5_000);`;
  expect(await printedBy(script)).toBe('100000 99800 0 50000 true');
});

test('a Node stream that fails on the next tick is a failure like any other, not a crash', async () => {
  const script = `
    import { Readable } from 'node:stream';
    const items = runnerOf(1, 2).iterate(() => new Readable({ read() {} }).destroy(new Error('boom')));
    setTimeout(() => items.next().catch((error) => console.log(error.message)));`;
  expect(await printedBy(script)).toBe('boom');
});

test("the caller's abort reaches the stalled body of a response that was returned under a timeout", async () => {
  const { stdout } = await node(['--expose-gc', 'tests/loop/stalled-body.mjs']);
  expect(stdout).toMatch(/Stopped by the caller|aborted/);
});
