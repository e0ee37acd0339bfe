import { isTransactionConflict } from '../../src/adapters/index.js';

test.each([
  ['40001', true],
  ['40P01', true],
  ['40003', false],
  ['23505', false],
  [40001, false],
])('the code %j is a conflict: %s', (code, expected) => {
  expect(isTransactionConflict({ code })).toBe(expected);
  expect(isTransactionConflict(new Error('The order failed', { cause: { code } }))).toBe(expected);
});

const createAdapterError = (cause: object) => ({ name: 'DriverAdapterError', cause });

test.each([
  ["mysql2's deadlock", { code: 'ER_LOCK_DEADLOCK', sqlState: '40001' }, true],
  [
    "mysql2's lock timeout, which rolls back one statement",
    { code: 'ER_LOCK_WAIT_TIMEOUT', sqlState: 'HY000' },
    false,
  ],
  ["Prisma's P2034", { code: 'P2034' }, true],
  [
    "Prisma 7's raw query",
    { meta: { driverAdapterError: createAdapterError({ originalCode: '40P01' }) } },
    true,
  ],
  ["Prisma 7's COMMIT", createAdapterError({ kind: 'TransactionWriteConflict' }), true],
  ["Prisma 7's duplicate key", createAdapterError({ originalCode: '23505' }), false],
])('%s', (_failure, error, expected) => {
  expect(isTransactionConflict(error)).toBe(expected);
});
