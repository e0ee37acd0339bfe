// Work whose end nothing reports must not be kept alive by a long-lived signal, nor go deaf to it.
import { printedBy } from '../support/script.js';

const SET_UP = `
  import { getEventListeners } from 'node:events';
  import { Readable } from 'node:stream';
  const caller = new AbortController();
  const runner = runnerOf(0, 2, { resetAfter: 60_000, signal: caller.signal, attemptTimeout: 60_000 });
  async function collected() {
    for (let round = 0; round < 4; round++) await sleep(10).then(heap);
    return heap();
  }
`;

test.each([
  [
    'iterators that are dropped without return()',
    'runner.iterate(({ signal }) => [signal, new Array(200)]).next()',
  ],
  [
    'sources that fail after an item',
    'Readable.from(runner.iterate(function* ({ signal }) { yield signal; throw new Error(); })).toArray().catch(String)',
  ],
  [
    'failed runs that read their signal',
    'runner.run(({ signal }) => Promise.reject(new Error(signal.aborted))).catch(String)',
  ],
])('50,000 %s leave nothing', async (_name, start) => {
  const script = `${SET_UP}
    const before = await collected();
    for (let count = 0; count < 50_000; count++) await ${start};
    const bytesEach = ((await collected()) - before) / 50_000;
    console.log(JSON.stringify({ bytesEach, listeners: getEventListeners(caller.signal, 'abort').length }));`;
  const { bytesEach, listeners } = JSON.parse(await printedBy(script));
  expect(listeners).toBe(0);
  // Node's tables of weak references keep the size to which they once grew.
  expect(bytesEach).toBeLessThan(150);
});

test('what a failed run left running is aborted by the caller after garbage collection', async () => {
  const script = `${SET_UP}
    import { setTimeout as wait } from 'node:timers/promises';
    await runner.run(({ signal }) => {
      wait(3_600_000, null, { signal }).catch((error) => console.log(error.cause));
      throw new Error('Down');
    }, { retryIf: () => false }).catch(String);
    await collected();
    caller.abort('aborted');`;
  expect(await printedBy(script)).toBe('aborted');
});

test('a source that waits on nothing but its signal is aborted by the caller after garbage collection', async () => {
  const script = `${SET_UP}
    async function read() {
      const items = runner.iterate(async function* ({ signal }) {
        yield 1;
        await new Promise((resolve) => signal.addEventListener('abort', resolve));
      }, { attemptTimeout: Infinity, signal: new AbortController().signal });
      for await (const item of items);
    }
    read().catch(console.log);
    await collected();
    caller.abort('aborted');`;
  expect(await printedBy(script)).toBe('aborted');
});
