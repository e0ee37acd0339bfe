export { isSafeToRetry, isTransientError, retryAfterOf } from '../failure/classifiers.js';
export { createRetryingFetch, type RetryingFetchOptions } from './create-retrying-fetch.js';
export { HttpStatusError } from './http-status-error.js';
export { parseRetryAfter } from '../failure/parse-retry-after.js';

// Loads the main entry point's types, so that a consumer's declarations can name them.
export type {} from '../index.js';
