import { tryRead } from '../failure/error-shape.js';
import { PLAIN_OBJECT } from '../validation/check.js';

type Row = Record<PropertyKey, unknown>;

/** The last item delivered. A plain object is also copied, in case the consumer mutates it. */
export class Checkpoint<T> {
  #item: T | undefined;
  #copy: Row | undefined;

  save(item: T): void {
    this.#item = item;
    this.#copy = tryRead(item, copyPlainObject);
  }

  /** The original item unless it was mutated, as a source may compare it by identity. */
  get last(): T | undefined {
    const before = this.#copy;
    if (!before) return this.#item;
    const now = tryRead(this.#item, copyPlainObject);
    const isSame =
      now && Reflect.ownKeys({ ...now, ...before }).every((key) => Object.is(now[key], before[key]));
    return isSame ? this.#item : (copyPlainObject(before) as T);
  }
}

/** Returns `undefined` if a shallow copy would invoke a getter or omit a property. */
function copyPlainObject(item: unknown): Row | undefined {
  if (typeof item !== 'object' || !PLAIN_OBJECT.test(item)) return undefined;
  const row = item as Row;
  for (const key of Reflect.ownKeys(row)) {
    const { enumerable, writable } = Object.getOwnPropertyDescriptor(row, key)!;
    if (!enumerable || writable === undefined) return undefined;
  }
  return Object.setPrototypeOf({ ...row }, Object.getPrototypeOf(row) as object | null) as Row;
}
