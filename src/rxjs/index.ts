export { withBackoff } from './with-backoff.js';

// Loads the main entry point's types, so that a consumer's declarations can name them.
export type {} from '../index.js';
