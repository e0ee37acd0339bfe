import { Test } from '@nestjs/testing';
import { BackOffRunner } from '../../src/index.js';
import { BackoffModule, type BackoffModuleOptions } from '../../src/nestjs/index.js';
import { clock, useFakeClock } from '../support/clock.js';
import { node } from '../support/subprocess.js';
import { boom, failing } from '../support/tasks.js';

test('a real server drains with its retries, and the process then exits', async () => {
  const exit = node(['tests/package/nest-consumer/shutdown.mjs', 'express'], { timeout: 30_000 });
  await expect(exit).resolves.toMatchObject({ stderr: '' });
});

describe('while the server drains', () => {
  useFakeClock();

  /** An app with a run in a long back-off, and a server that drains when `finishDraining` is called. */
  async function createApp(options: BackoffModuleOptions) {
    const imports = [BackoffModule.register({ initialDelay: '100 days', logger: false, ...options })];
    const app = (await Test.createTestingModule({ imports }).compile()).createNestApplication({
      logger: false,
    });
    await app.init();
    const { promise: drained, resolve: finishDraining } = Promise.withResolvers<void>();
    jest.spyOn(app.getHttpAdapter(), 'close').mockReturnValue(drained);
    const onRejected = jest.fn();
    app.get(BackOffRunner).run(failing()).catch(onRejected);
    return { app, onRejected, finishDraining };
  }

  test.each([
    [undefined, 5_000],
    ['20s', 20_000],
    [250, 250],
  ])('a shutdownTimeout of %j closes the runner after %d ms', async (shutdownTimeout, expectedTime) => {
    const { app, onRejected, finishDraining } = await createApp({ shutdownTimeout });
    const closing = app.close();
    await clock.tickAsync(expectedTime - 1);
    expect(onRejected).not.toHaveBeenCalled();
    await clock.tickAsync(1);
    expect(onRejected).toHaveBeenCalledWith(boom);
    finishDraining();
    await closing;
  });

  test.each([
    ['unlimited', 60_000],
    [undefined, 1_000],
  ])(
    'with a shutdownTimeout of %j, a drain of %d ms closes the runner and leaves no timer',
    async (shutdownTimeout, drainTime) => {
      const { app, onRejected, finishDraining } = await createApp({ shutdownTimeout });
      const closing = Promise.all([app.close(), app.close()]);
      await clock.tickAsync(drainTime);
      expect(onRejected).not.toHaveBeenCalled();
      finishDraining();
      await closing;
      await clock.tickAsync(0);
      expect(onRejected).toHaveBeenCalledWith(boom);
      expect(clock.countTimers()).toBe(0);
    },
  );

  test('closeOnShutdown false takes precedence over shutdownTimeout', async () => {
    const { app, onRejected, finishDraining } = await createApp({
      closeOnShutdown: false,
      shutdownTimeout: 1,
    });
    const closing = app.close();
    await clock.tickAsync(10_000);
    finishDraining();
    await closing;
    expect(onRejected).not.toHaveBeenCalled();
    app.get(BackOffRunner).close();
  });
});
