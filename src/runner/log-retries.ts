import type { RetryEvent } from '../loop/hooks.js';
import { check } from '../validation/check.js';
import { escapeControls } from '../validation/escape-controls.js';
import { FUNCTION } from '../validation/rules.js';

/**
 * An `onRetry` hook that writes `[name] Attempt 1 failed. New attempt in 0.1s`, without the brackets
 * where the runner has no name. It leaves the error out, as messages hold URLs and tokens.
 */
export function logRetries(log: (line: string) => unknown): (event: RetryEvent) => unknown {
  check('log', log, FUNCTION);
  return (event) => log(formatRetryLine(event));
}

export function formatRetryLine({ name, attempt, delay }: RetryEvent): string {
  return formatLogLine(name, `Attempt ${attempt} failed. New attempt in ${Math.round(delay / 10) / 100}s`);
}

export function formatLogLine(name: string | undefined, message: string): string {
  return escapeControls(name ? `[${name}] ${message}` : message);
}
