// What an HTTP client receives when a handler throws a BudgetRefusedError.
import { Controller, Get } from '@nestjs/common';
import { createRunner } from '../../src/config/index.js';
import { BackoffModule, Retryable } from '../../src/nestjs/index.js';
import { boot } from '../support/nest.js';

const budgetKey = 'https://billing.internal';
const config = { name: 'billing', budgetKey, budget: { maxWait: 0, maxRate: '1/hour' } };

async function bootWithSpentBudget() {
  const standalone = createRunner(config);

  @Controller()
  class BillingController {
    @Get('module')
    @Retryable({ name: 'billing' })
    async viaModule() {
      return 'ok';
    }

    @Get('standalone')
    viaStandalone() {
      return standalone.run(() => 'ok');
    }
  }

  const backoff = BackoffModule.register({ budgetKey, budget: config.budget });
  const { get } = await boot({ imports: [backoff], controllers: [BillingController] });
  await Promise.all([get('/module'), get('/standalone')]);
  return get;
}

test.each([
  ['/module', /^The retry budget rejected a run of "billing" before its first attempt: .*maxWait/],
  ['/standalone', /^Service Unavailable$/],
])('Nest answers %s with a 503 that does not contain the budget key', async (path, message) => {
  const get = await bootWithSpentBudget();
  const { status, body } = await get(path);
  expect(status).toBe(503);
  expect(JSON.parse(body).message).toMatch(message);
  expect(body).not.toContain('billing.internal');
});
