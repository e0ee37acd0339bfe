import { settle, useFakeClock } from '../support/clock.js';
import { boom, failing, setUp } from '../support/tasks.js';

useFakeClock();

test('using closes a runner at the end of its block, and leaves its parent open', async () => {
  const { runner, reasons } = setUp();
  let run;
  {
    using child = runner.with({});
    run = child.run(failing());
  }
  expect(await settle(run)).toEqual({ error: boom, at: 0 });
  expect(reasons).toEqual(['closed']);
  expect(await settle(runner.run(failing(1)))).toMatchObject({ value: 'ok' });
});
