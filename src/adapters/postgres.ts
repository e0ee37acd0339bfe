import { getPrismaDriverError, searchCauses, type Shape } from '../failure/error-shape.js';

/** The SQLSTATEs of a serialization failure and of a deadlock, and Prisma's two codes for either. */
const CONFLICTS: readonly unknown[] = ['40001', '40P01', 'P2034', 'TransactionWriteConflict'];

/**
 * Whether PostgreSQL or MySQL rolled the transaction back for a serialization failure or a deadlock, after which it is
 * safe to retry the whole transaction. Accepts the errors of pg, mysql2, TypeORM and Prisma. For `retryIf`.
 */
export function isTransactionConflict(error: unknown): boolean {
  return searchCauses(error, (link) => hasConflictCode(link) || undefined) ?? false;
}

function hasConflictCode(link: Shape): boolean {
  const { originalCode, kind } = getPrismaDriverError(link) ?? {};
  return [link.code, link.sqlState, originalCode, kind].some((code) => CONFLICTS.includes(code));
}
