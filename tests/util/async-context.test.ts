import { createAsyncContext } from '../../src/util/async-context.js';

test('a value follows its task through an await, and is seen nowhere else', async () => {
  const context = createAsyncContext<string>();
  const seen = context.run('value', (given) => Promise.resolve().then(() => [given, context.getStore()]), 1);
  expect(context.getStore()).toBeUndefined();
  expect(await seen).toEqual([1, 'value']);
});

test.each([undefined, {}])('where process is %j, the task runs without its value', (process) => {
  const real = globalThis.process;
  let context;
  Object.assign(globalThis, { process });
  try {
    context = createAsyncContext<string>();
  } finally {
    globalThis.process = real;
  }
  expect(context.run('value', (given) => [given, context.getStore()], 1)).toEqual([1, undefined]);
});
