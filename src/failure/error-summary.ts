import { getField, searchCauses, getStatus } from './error-shape.js';

/**
 * The fields of an error that are safe to log or export. Its message and other fields may contain URLs and credentials.
 */
export interface ErrorSummary {
  readonly name: string | undefined;
  readonly code: string | undefined;
  readonly status: number | undefined;
}

export function summarizeError(error: unknown): ErrorSummary {
  return {
    name: toIdentifier(getErrorName(error)),
    code: searchCauses(error, (link) => toIdentifier(link.code)),
    status: searchCauses(error, getStatus),
  };
}

/** Many classes, such as openai's, leave their `name` as "Error". */
function getErrorName(error: unknown): unknown {
  const name = getField(error, 'name');
  return name === 'Error' ? getField(getField(error, 'constructor'), 'name') || name : name;
}

/** Returns `undefined` for free text or a URL. */
function toIdentifier(value: unknown): string | undefined {
  const text = typeof value === 'number' ? String(value) : value;
  return typeof text === 'string' && /^[\w.-]{1,64}$/.test(text) ? text : undefined;
}
