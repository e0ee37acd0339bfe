import { reply } from '../support/http-server.cjs';
import { setUp } from './set-up.js';

const MB = 2 ** 20;
const put = (url: string, body: RequestInit['body']) =>
  new Request(url, { method: 'PUT', body, duplex: 'half' });

/** 400 MB that are always ready. `onFifteenthChunk` is called when 15 of them have been read. */
function source(onFifteenthChunk: () => void) {
  let produced = 0;
  let onCancel: (produced: number) => void;
  const producedAtCancel = new Promise<number>((resolve) => (onCancel = resolve));
  const stream = new ReadableStream({
    pull(output) {
      output.enqueue(new Uint8Array(MB));
      if (++produced === 15) onFifteenthChunk();
      if (produced === 400) output.close();
    },
    cancel: () => onCancel(produced),
  });
  return { stream, producedAtCancel };
}

test.each([
  ['at once', (abort: () => void) => abort()],
  ['from a timer', (abort: () => void) => setTimeout(abort)],
])("an abort %s stops the reading of a Request's body", async (_name, schedule) => {
  const { fetch, url, requests } = await setUp([reply.ok]);
  const controller = new AbortController();
  const { stream, producedAtCancel } = source(() => schedule(() => controller.abort('stop')));
  await expect(fetch(put(url, stream), { signal: controller.signal })).rejects.toBe('stop');
  expect(await producedAtCancel).toBeLessThan(25);
  expect(requests).toEqual([]);
});

test('a Request with a stream body is sent again, with its content-length', async () => {
  const { fetch, url, requests } = await setUp([reply.status(503), reply.ok]);
  expect((await fetch(put(url, new Blob(['abc']).stream()))).status).toBe(200);
  expect(requests.map(({ headers, body }) => `${headers['content-length']} ${body}`)).toEqual([
    '3 abc',
    '3 abc',
  ]);
});

test('a Request with a stream body fails at a 307 redirect, as with fetch, and is not retried', async () => {
  const { fetch, url, requests } = await setUp([reply.status(307, { location: '/moved' })]);
  await expect(fetch(put(url, new Blob(['abc']).stream()))).rejects.toMatchObject({ name: 'TypeError' });
  expect(requests).toHaveLength(1);
});

test.each([
  ['a Buffer', (url: string) => [url, { method: 'PUT', body: Buffer.from('abc') }] as const],
  ['a Request made of bytes', (url: string) => [put(url, Buffer.from('abc')), {}] as const],
])('%s follows a 307 redirect after a retry', async (_name, createArguments) => {
  const { fetch, url, requests } = await setUp([
    reply.status(503),
    reply.status(307, { location: '/moved' }),
    reply.ok,
  ]);
  expect((await fetch(...createArguments(url))).status).toBe(200);
  expect(requests.map(({ body }) => String(body))).toEqual(['abc', 'abc', 'abc']);
});

test("the deadline stops the reading of a Request's body", async () => {
  const { fetch, url } = await setUp([reply.ok], { totalTimeout: 10 });
  const cancel = jest.fn();
  await expect(fetch(put(url, new ReadableStream({ cancel })))).rejects.toMatchObject({
    name: 'TotalTimeoutError',
  });
  expect(cancel).toHaveBeenCalledTimes(1);
});

test('a form is dropped without an uncaught error when the signal is already aborted', async () => {
  const { fetch, url } = await setUp([reply.ok]);
  const body = new FormData();
  body.set('file', new Blob([new Uint8Array(MB)]));
  await expect(fetch(url, { method: 'PUT', body, signal: AbortSignal.abort('stop') })).rejects.toBe('stop');
});

test('a Request that is partly read, or that holds no bytes, is rejected as by fetch', async () => {
  const { fetch, url, requests } = await setUp([reply.ok]);
  const partlyRead = put(url, 'abc');
  const reader = partlyRead.body!.getReader();
  await reader.read();
  reader.releaseLock();
  const ofObjects = put(url, new ReadableStream({ pull: (output) => output.enqueue({}) }));

  await expect(fetch(partlyRead)).rejects.toMatchObject({ name: 'TypeError' });
  await expect(fetch(ofObjects)).rejects.toThrow('stream of bytes');
  expect(requests).toEqual([]);
});
