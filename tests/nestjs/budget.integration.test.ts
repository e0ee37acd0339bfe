import { Logger } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { BackOffRunner, NoWaitingBackoffStrategy, RetryBudget } from '../../src/index.js';
import { BackoffModule, type BackoffModuleOptions, getBackOffRunnerToken } from '../../src/nestjs/index.js';
import { triggerOutage } from '../support/budget.js';
import { clock, settle, useFakeClock } from '../support/clock.js';
import { warnings } from '../support/nest.js';
import { failing } from '../support/tasks.js';

useFakeClock();

async function createBudget(options: BackoffModuleOptions & { name?: string }) {
  const module = await Test.createTestingModule({ imports: [BackoffModule.register(options)] }).compile();
  return module.get<BackOffRunner>(getBackOffRunnerToken(options.name)).budget!;
}

test("each change of state is logged, and the user's onChange runs", async () => {
  const log = jest.spyOn(Logger.prototype, 'log');
  const onChange = jest.fn();
  const budget = await createBudget({ name: 'payments', budget: { onChange } });
  await settle(triggerOutage(budget));
  expect(warnings.at(-1)).toBe('[payments] The service is down: only probes are sent');

  await settle(new BackOffRunner(new NoWaitingBackoffStrategy(1), { budget }).run(() => 'up'));
  expect(warnings.at(-1)).toBe('[payments] The service is limited: the adaptive rate limit is on');

  clock.tick(3_600_000);
  expect(budget.status().state).toBe('healthy');
  expect(log).toHaveBeenLastCalledWith('[payments] The service is healthy: the adaptive rate limit is off');
  expect(onChange).toHaveBeenCalledTimes(warnings.length + 1);
});

test.each([
  ['', '""'],
  ['eu\n\u001b[31m\u0085\u2028"', '"eu\\n\\u001b[31m\\u0085\\u2028\\""'],
  ['k'.repeat(5_000), `"${'k'.repeat(100)}"… (5000 characters)`],
])('key number %# stays one short piece of text', async (key, shown) => {
  await settle(triggerOutage(await createBudget({ budget: true }), key));
  expect(warnings.at(-1)).toBe(`The service ${shown} is down: only probes are sent`);
});

test('a budget that two registrations share is logged once', async () => {
  const budget = new RetryBudget();
  await createBudget({ budget });
  await createBudget({ budget });
  await settle(triggerOutage(budget));
  expect(warnings.filter((line) => line.includes('is down'))).toHaveLength(1);
});

test('with logger false, nothing is logged', async () => {
  await settle(triggerOutage(await createBudget({ budget: true, logger: false })));
  expect(warnings).toEqual([]);
});

test('a test that overrides the runner with one that has no budget never waits', async () => {
  const module = await Test.createTestingModule({ imports: [BackoffModule.register({ budget: true })] })
    .overrideProvider(getBackOffRunnerToken())
    .useValue(new BackOffRunner(new NoWaitingBackoffStrategy(3)))
    .compile();
  const runs = Array.from({ length: 200 }, () => module.get(BackOffRunner).run(failing()));
  expect(await settle(Promise.allSettled(runs))).toMatchObject({ at: 0 });
});
