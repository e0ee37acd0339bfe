import { ServiceUnavailableException } from '@nestjs/common';
import { BudgetRefusedError, type BudgetRefusedErrorOptions } from '../failure/errors.js';

/**
 * A `BudgetRefusedError` to which Nest responds with a 503, without logging it. A global exception filter could do the
 * same, but would hide the error from the app's own filters.
 */
export class BudgetRefusedException
  extends ServiceUnavailableException
  implements Omit<BudgetRefusedError, 'status'>
{
  override readonly name = 'BudgetRefusedError';
  readonly statusCode = 503;
  readonly expose = false;
  readonly budgetKey: string | undefined;

  constructor(options: BudgetRefusedErrorOptions) {
    super(new BudgetRefusedError(options).message);
    this.budgetKey = options.budgetKey;
  }
}
