import { node } from '../support/subprocess.js';

test('in a real outage, the budget at least halves the retries of the retrying fetch and drops no run', async () => {
  const { plain, budgeted } = JSON.parse((await node(['tests/budget/real-outage.mjs'])).stdout);
  expect(budgeted.retries).toBeLessThan(plain.retries / 2);
  expect(budgeted.dropped).toBe(0);
});
