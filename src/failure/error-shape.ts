// Errors are duck-typed, as `instanceof Error` fails across realms, such as inside jest.
import { PROXY_RESPONSE_MESSAGE, TRANSIENT_STATUSES } from './clients.js';

/**
 * An error, or its response, request or body. Any value can be thrown, so a field may have another type or a getter
 * that throws. Read fields only inside `tryRead`.
 */
export type Shape = { readonly [Key in Nested]?: Shape } & { readonly [field: string]: unknown };
// prettier-ignore
type Nested =
  | 'cause' | 'response' | '$response' | '$metadata' | 'request' | 'config' | 'options' | 'signal' | 'reason' | 'error'
  | 'result' | 'parameters' | 'output' | 'meta' | 'res' | 'context' | 'networkError' | 'data'
  | 'driverAdapterError';

/** Exceeds the wrapping depth of known clients, and terminates a cyclic chain. */
const MAX_CAUSES = 10;

/** Returns `undefined` if `read` throws, so that an error from inspecting a failure never replaces that failure. */
export function tryRead<Value, Result>(value: Value, read: (value: Value) => Result): Result | undefined {
  try {
    return read(value);
  } catch {
    return undefined;
  }
}

/** A field of any value, or `undefined` if it cannot be read. */
export function getField(value: unknown, key: PropertyKey): unknown {
  return tryRead(Object(value) as Record<PropertyKey, unknown>, (fields) => fields[key]);
}

/** The first result of `select` that is not `undefined`, from the error to its innermost cause. */
export function searchCauses<T>(error: unknown, select: (link: Shape) => T | undefined): T | undefined {
  let link = error as Shape | undefined;
  for (let depth = 0; link && depth < MAX_CAUSES; depth++) {
    const value = tryRead(link, select);
    if (value !== undefined) return value;
    link = tryRead(link, getCause);
  }
  return undefined;
}

/** The AI SDK, Sequelize, Slack and Stripe use other field names for `cause`. */
export function getCause(link: Shape): Shape | undefined {
  return (link.cause ?? link.lastError ?? link.original ?? link.detail) as Shape | undefined;
}

/** The database's error as a driver adapter of Prisma 7 reports it. A failed COMMIT throws the adapter's error itself. */
export function getPrismaDriverError(link: Shape): Shape | undefined {
  return (link.name === 'DriverAdapterError' ? link : link.meta?.driverAdapterError)?.cause;
}

/** The errors of an `AggregateError` that is this error or one of its causes. */
export function getAggregatedErrors(error: unknown): unknown[] {
  return (
    searchCauses(error, ({ name, errors }) =>
      name === 'AggregateError' ? [...(errors as [])] : undefined,
    ) ?? []
  );
}

/** The value that `retryIfResult` rejected, which may be a response, or else the error itself. */
export function unwrapRejectedResult(link: Shape): Shape {
  return (link.name === 'RejectedResultError' && link.result) || link;
}

/** The HTTP status on an error, or one level down: on its response, or on the error that an RPC carries. */
export function getStatus(link: Shape): number | undefined {
  const { code, response, error } = link;
  const hasHeaders = Boolean(getHeaders(link));
  // A child process's exit status, which goes up to 255, is a `status` too.
  const minStatus = hasHeaders ? 100 : 300;
  // Boom assigns status 500 to any error that it wraps.
  const boom = link.output?.statusCode !== 500 && link.output;
  // tRPC has the status of each call, which in a batch is not that of the response.
  const trpc = !response && { httpStatus: link.data?.httpStatus };
  for (const holder of [link, link.$metadata, trpc, getResponse(link), error, boom, link.networkError]) {
    const status = holder && getStatusField(holder, minStatus);
    if (status) return status;
  }
  // Other protocols use three-digit codes too, and in FTP a 4xx is transient.
  const isHttpCode = hasHeaders || link.body || TRANSIENT_STATUSES.includes(code as number);
  return (
    asStatus(response?.code, minStatus) ??
    asStatus(isHttpCode && code, 400) ??
    asStatus(link.error_code ?? response?.error_code, 400) ??
    (code === 'UND_ERR_ABORTED'
      ? asStatus(Number(PROXY_RESPONSE_MESSAGE.exec(String(link.message))?.[1]), 100)
      : undefined)
  );
}

/** tRPC has it in `meta`. Supabase has it as `context`, which an application may use for anything. */
function getResponse({ response, $response, res, meta, context }: Shape): Shape | undefined {
  return response ?? $response ?? res ?? meta?.response ?? meta ?? (context?.headers ? context : undefined);
}

function getStatusField(holder: Shape, minStatus: number): number | undefined {
  const { status, statusCode, status_code, httpStatus, httpStatusCode, httpCode } = holder;
  const values = [status, statusCode, status_code, httpStatus, httpStatusCode, httpCode];
  return values.find((value) => asStatus(value, minStatus)) as number | undefined;
}

function asStatus(value: unknown, minStatus: number): number | undefined {
  return typeof value === 'number' && value >= minStatus && value < 600 ? value : undefined;
}

/** MongoDB, MySQL, `DOMException` and child processes have numeric codes too. */
export function getGrpcCode({ code, details, metadata }: Shape): number | undefined {
  return metadata && typeof details === 'string' ? (code as number) : undefined;
}

/** The headers of the response, or gRPC's trailers. */
export function getHeaders(link: Shape): unknown {
  const headers = getResponse(link)?.headers ?? link.responseHeaders ?? link.headers;
  return getGrpcCode(link) ? link.metadata : headers;
}

/** A `Headers`, a `Map`, axios's headers, gRPC's metadata, or a plain object with keys in any case. */
type AnyHeaders = Partial<Pick<Map<string, unknown>, 'get' | 'keys'>> & Record<string, unknown>;

/** `name` is in lower case. The values of a repeated header are joined with commas. */
export function getHeader(headers: unknown, name: string): string | undefined {
  if (!headers) return undefined;
  const fields = Object(headers) as AnyHeaders;
  const isName = (key: string): boolean => key.length === name.length && key.toLowerCase() === name;
  const key = typeof fields.get === 'function' ? name : (Object.keys(fields).find(isName) ?? name);
  return getHeaderValue(fields, key);
}

/** The header names as they are stored, in any case. */
export function getHeaderKeys(headers: unknown): IteratorObject<string> {
  const fields = (typeof headers === 'object' && headers ? headers : {}) as AnyHeaders;
  return Iterator.from(typeof fields.keys === 'function' ? fields.keys() : Object.keys(fields));
}

/** `key` must match the stored name exactly, unless `headers` has a case-insensitive `get`. */
export function getHeaderValue(headers: unknown, key: string): string | undefined {
  const fields = headers as AnyHeaders;
  const value = typeof fields.get === 'function' ? fields.get(key) : fields[key];
  if (Array.isArray(value)) return value.join() || undefined;
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}
