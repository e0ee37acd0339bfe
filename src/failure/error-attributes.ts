import { memoize } from '../util/memoize.js';
import { NON_RETRYABLE_CLASS, LABEL_PATTERNS, type ErrorTag, WORD_PATTERNS } from './clients.js';
import {
  getPrismaDriverError,
  getHeaders,
  searchCauses,
  type Shape,
  getStatus,
  unwrapRejectedResult,
  tryRead,
} from './error-shape.js';
import { findRetryAfter } from './retry-after.js';

/** In characters or bytes. A longer body is not parsed. */
export const MAX_BODY_LENGTH = 2 ** 16;
/** Enough for a batch response with 100 failed items. */
const MAX_RECORDS = 200;
/** Matches at most four words. A sentence is not a label, as it may quote user input or end in "try again". */
const LABEL = /^[\w.:#/[\]-]{1,100}( \w+){0,3}$/;
const TRANSIENT_TAGS: readonly ErrorTag[] = ['conflict', 'transient', 'timeout', 'unavailable'];

/**
 * The status, headers, tags and messages of one error, excluding its causes. The body may be parsed, a string or bytes.
 */
export class ErrorAttributes {
  readonly status: number | undefined;
  readonly headers: unknown;
  /** The error itself, and up to `MAX_RECORDS` objects nested in its body. */
  readonly records: Shape[];
  readonly messages: string[] = [];
  readonly tags: ErrorTag[] = [];
  /**
   * The value of a field such as `retryable`. False is read only from the error, as in a body it may describe user
   * data.
   */
  readonly retryableFlag: boolean | undefined;
  #retryAfter: { readonly delay: number | undefined } | undefined;

  constructor(readonly error: Shape) {
    this.status = getStatus(error);
    this.headers = getHeaders(error);
    this.records = [error];
    this.addNameTags(error.constructor?.name);
    this.addNameTags(error.name);
    if (typeof error.code === 'number' && String(error.name).startsWith('Mongo'))
      this.addCodeTags(`Mongo ${error.code}`);
    const driverError = getPrismaDriverError(error);
    if (driverError) {
      this.records.push(driverError);
      this.addCodeTags(driverError.kind);
    }
    for (const record of this.records) {
      for (const code of getCodes(record)) if (code) this.addCodeTags(code);
      for (const part of getBodyParts(record)) if (part) this.addBodyPart(part);
    }
    this.retryableFlag = this.findRetryableFlag();
  }

  /** The delay that the server requested, in milliseconds. It is computed once. */
  get retryAfter(): number | undefined {
    return (this.#retryAfter ??= { delay: findRetryAfter(this) }).delay;
  }

  hasTag(tag: ErrorTag): boolean {
    return this.tags.includes(tag);
  }

  hasMessage(pattern: RegExp): boolean {
    return this.messages.some((message) => pattern.test(message));
  }

  private findRetryableFlag(): boolean | undefined {
    const { error, records } = this;
    if (typeof error.permanent === 'boolean') return !error.permanent;
    const own = getRetryableFlag(error);
    if (own === undefined) return records.some(getRetryableFlag) || undefined;
    if (!own && this.hasUnreliableFlag()) return undefined;
    // AWS SDK v2 sets `retryable: false` on every error that it doesn't retry itself, including a conflict.
    const isOverruled = error.retryable === false && TRANSIENT_TAGS.some((tag) => this.hasTag(tag));
    return isOverruled ? undefined : own;
  }

  /** Whether the client sets its flag to false even on an error after which a later attempt may succeed. */
  private hasUnreliableFlag(): boolean {
    const { name, cause, abortable } = this.error;
    // kafkajs wraps whatever ends its own retries, even a lost connection.
    const isKafkajsWrapper = name === 'KafkaJSNonRetriableError' && cause !== undefined;
    // In Confluent's Kafka client, `retriable` is false on every error outside a transaction.
    const isConfluentError = abortable !== undefined;
    return isKafkajsWrapper || isConfluentError || this.hasTag('unreliable-flag');
  }

  /** An application's class can have any name, so only `NON_RETRYABLE_CLASS` may add a non-retryable tag. */
  private addNameTags(name: unknown): void {
    for (const tag of getTags(name))
      if (!tag.startsWith('non-retryable') || NON_RETRYABLE_CLASS.test(name as string)) this.tags.push(tag);
  }

  private addCodeTags(code: unknown): void {
    for (const tag of getTags(code)) this.tags.push(tag);
  }

  private addBodyPart(value: unknown): void {
    if (this.records.length >= MAX_RECORDS) return;
    const text = typeof value === 'string' ? value : decode(value);
    if (text === undefined) return void (typeof value === 'object' && this.records.push(value as Shape));
    const parsed: unknown =
      /^\s*[[{]/.test(text) && text.length <= MAX_BODY_LENGTH && tryRead(text, JSON.parse);
    if (parsed) this.addBodyPart(parsed);
    else this.messages.push(text.slice(0, MAX_BODY_LENGTH));
  }
}

/** The attributes of the error and of each of its causes, outermost first. */
export function getAttributeChain(error: unknown): ErrorAttributes[] {
  const chain: ErrorAttributes[] = [];
  searchCauses(error, (error) => void chain.push(new ErrorAttributes(unwrapRejectedResult(error))));
  return chain;
}

/** Excludes `name`, which in a response body is the name of a user's resource. */
// prettier-ignore
function getCodes(record: Shape): unknown[] {
  return [
    record.code, record.Code, record.type, record.__type, record.reason, record.status, record.error,
    record.error_code, record.errorCode, record.codeName, record.sqlState, record.originalCode,
  ];
}

// prettier-ignore
function getBodyParts(record: Shape): unknown[] {
  return Array.isArray(record) ? record.slice(0, MAX_RECORDS) : [
    record.message, record.response, record.data, record.body, record.bodyText, record.responseBody, record.rawError,
    record.error, record.Error, record.errors, record.graphQLErrors, record.extensions, record.details,
    record.statusDetails, record.CancellationReasons, record.networkError?.result,
  ];
}

function getRetryableFlag({
  isRetryable,
  retryable,
  is_retryable,
  retriable,
  isTransient,
  transient,
  is_transient,
}: Shape): boolean | undefined {
  const retryableFlag =
    isRetryable ?? retryable ?? is_retryable ?? retriable ?? isTransient ?? transient ?? is_transient;
  return typeof retryableFlag === 'boolean' ? retryableFlag : undefined;
}

function decode(value: unknown): string | undefined {
  if (!ArrayBuffer.isView(value)) return undefined;
  return value.byteLength > MAX_BODY_LENGTH ? '' : new TextDecoder().decode(value as Uint8Array);
}

function getTags(label: unknown): readonly ErrorTag[] {
  return typeof label === 'string' && LABEL.test(label) ? getLabelTags(label) : [];
}

/** Cached, as each label is tested against every pattern. */
const getLabelTags = /* @__PURE__ */ memoize((label): readonly ErrorTag[] => {
  const words = label.replace(/([a-z\d])(?=[A-Z])|([A-Z])(?=[A-Z][a-z])/g, '$& ').replace(/[^a-z\d]+/gi, ' ');
  return [...matchTags(LABEL_PATTERNS, label), ...matchTags(WORD_PATTERNS, words.toLowerCase())];
});

function matchTags(table: Partial<Record<ErrorTag, RegExp[]>>, text: string): ErrorTag[] {
  return (Object.keys(table) as ErrorTag[]).filter((key) =>
    table[key]!.some((pattern) => pattern.test(text)),
  );
}
