import { ErrorClassification } from '../../src/failure/error-classification.js';

// Errors in the shapes that the clients give them. The integration and clients suites check those against the real ones.

export const failure = (fields: object, message = 'boom') => Object.assign(new Error(message), fields);

export const createHttpError = (status: number, headers: object = {}) =>
  failure({ response: { status, headers } });

export const wrapped = (cause: unknown) => new Error('The step failed', { cause });

export const grpc = (code: number, trailers: Record<string, string> = {}, details = 'No') =>
  failure({ code, details, metadata: { get: (name: string) => (name in trailers ? [trailers[name]] : []) } });

export const getCategory = (error: unknown, hasSignal?: boolean) =>
  new ErrorClassification(error, hasSignal).category;
