import { createError, createOverLimitError, createRetryAfterError } from '../responses.mjs';

const FIELDS = {
  bare: {},
  refused: { code: 'ECONNREFUSED' },
  reset: { code: 'ECONNRESET' },
  timeout: { name: 'TimeoutError' },
  429: { status: 429 },
  500: { status: 500 },
  502: { status: 502 },
  503: { status: 503 },
};

/** An error of one of the kinds that real services give. */
export const createErrorOfKind = (kind) => Object.assign(createError(), FIELDS[kind]);

/** A limit's rejection, which satisfies `isOverLimit` for every `kind`. Only 'retry-after' exposes `wait`, which is in ms. */
export function createRejectionOfKind(kind, wait) {
  if (kind === 'retry-after') return createRetryAfterError(Math.ceil(wait / 1000));
  return Object.assign(createOverLimitError(), FIELDS[kind]);
}
