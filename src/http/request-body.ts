import { PermanentError } from '../failure/errors.js';
import { isUsed, getStreamKind } from '../failure/streams.js';
import { Scope } from '../cancellation/scope.js';
import { Timer } from '../time/timer.js';
import { readBody } from './read-body.js';

type Body = NonNullable<RequestInit['body']>;

/** The maximum size of the backup of a non-idempotent `Request`, which is resent only if the server requests a retry. */
const MAX_BACKUP_BYTES = 10 * 2 ** 20;
/** Copying an in-memory body takes far less. A body that takes longer is still being produced. */
const BACKUP_TIMEOUT_MS = 500;

/** What the attempts of one call send as their body. */
export interface RequestBody {
  /** The next attempt's `init.body`. With `undefined`, it sends what the caller gave. */
  next(signal: AbortSignal | undefined): Body | undefined | Promise<Body>;
  canResend(): boolean | Promise<boolean>;
  /** Cancels any read that is in flight. */
  release(): void;
}

const createFixedBody = (body: Body | undefined): RequestBody => ({
  next: () => body,
  canResend: () => true,
  release() {},
});
const AS_GIVEN = createFixedBody(undefined);

const sentStreams = new WeakSet<object>();

/** An outer run may pass the same stream again, whose remainder would be sent as if it were the whole body. */
function createOneShotBody(body: unknown): RequestBody {
  function next(): undefined {
    if (!getStreamKind(body)) return;
    const stream = body as object;
    if (sentStreams.has(stream) && isUsed(stream)) {
      throw new PermanentError(
        new TypeError('The body has been sent before. Make a new one for each request'),
      );
    }
    sentStreams.add(stream);
  }
  return { ...AS_GIVEN, next, canResend: () => false };
}

/** For a request that may be retried after any failure: every attempt sends the same bytes. */
export function createIdenticalBody(
  body: unknown,
  request: Request | undefined,
  headers: Headers,
): RequestBody {
  if (body instanceof FormData) {
    // A form gets a new boundary each time that it is serialised.
    const serialised = new Response(body);
    if (!headers.has('content-type')) headers.set('content-type', serialised.headers.get('content-type')!);
    return new BufferedBody(serialised);
  }
  return request ? bufferRequestBody(request, headers) : createPlainBody(body);
}

/**
 * Node's fetch keeps a second copy of any body but a stream while it sends it, so a body that was given as a stream is
 * sent as one. Any other is sent as a `Blob`, which can follow a 307 or 308 redirect.
 */
function bufferRequestBody(request: Request, headers: Headers): RequestBody {
  if (!(request instanceof Request)) return new BufferedBody(request);
  try {
    // The Fetch standard exposes the difference only here: `no-cors` throws for a body that was given as a stream.
    return new BufferedBody(new Request(request, { mode: 'no-cors', method: 'POST', signal: null }));
  } catch {
    return new BufferedBody(request, (bytes) => {
      if (!headers.has('content-length')) headers.set('content-length', String(bytes.size));
      return bytes.stream();
    });
  }
}

/** For a request that is seldom sent twice: it goes out in the form that it was given, with nothing read first. */
export function createEquivalentBody(body: unknown, request: Request | undefined): RequestBody {
  if (body instanceof FormData) {
    const copy = new FormData();
    body.forEach((value, name) => copy.append(name, value));
    return createFixedBody(copy);
  }
  return request ? new BackupBody(request) : createPlainBody(body);
}

function createPlainBody(body: unknown): RequestBody {
  if (body === undefined || body === null || typeof body === 'string' || body instanceof Blob)
    return AS_GIVEN;
  if (isBytes(body)) return createFixedBody(copyBytes(body));
  return body instanceof URLSearchParams
    ? createFixedBody(new URLSearchParams(body))
    : createOneShotBody(body);
}

function isBytes(body: unknown): body is ArrayBuffer | ArrayBufferView {
  return ArrayBuffer.isView(body) || Object.prototype.toString.call(body) === '[object ArrayBuffer]';
}

function copyBytes(bytes: ArrayBuffer | ArrayBufferView): Body {
  return ArrayBuffer.isView(bytes)
    ? new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength).slice()
    : bytes.slice(0);
}

/** Read into memory before the first attempt. */
class BufferedBody implements RequestBody {
  readonly #stop = new AbortController();
  readonly #bytes: Promise<Blob>;
  readonly #toBody: (bytes: Blob) => Body;

  constructor(source: Request | Response, toBody = (bytes: Blob): Body => bytes) {
    this.#toBody = toBody;
    this.#bytes = readBody(source, this.#stop.signal);
    // The run may end before any attempt awaits this.
    this.#bytes.catch(() => {});
  }

  async next(signal: AbortSignal | undefined): Promise<Body> {
    const scope = new Scope(signal ? [signal] : []);
    try {
      return this.#toBody(await scope.race(this.#bytes));
    } catch (error) {
      throw new PermanentError(error);
    } finally {
      scope.release();
    }
  }

  canResend(): boolean {
    return true;
  }

  release(): void {
    this.#stop.abort();
  }
}

/** The first attempt streams the `Request` itself, while a clone is buffered up to `MAX_BACKUP_BYTES`. */
class BackupBody implements RequestBody {
  readonly #stop = new AbortController();
  readonly #request: Request;
  #copying: Promise<Blob | undefined> | undefined;
  #backup: Blob | undefined;

  constructor(request: Request) {
    this.#request = request;
  }

  next(): Body | undefined {
    this.#copying ??= readBody(this.#request.clone(), this.#stop.signal, MAX_BACKUP_BYTES).catch(
      () => undefined,
    );
    return this.#backup;
  }

  async canResend(): Promise<boolean> {
    const timer = new Timer(BACKUP_TIMEOUT_MS, () => this.release());
    this.#backup = await this.#copying;
    timer.cancel();
    return this.#backup !== undefined;
  }

  release(): void {
    this.#stop.abort();
  }
}
