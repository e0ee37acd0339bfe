export interface ListNode<T> {
  readonly item: T;
  previous: ListNode<T> | undefined;
  next: ListNode<T> | undefined;
  isLinked: boolean;
}

/**
 * A queue with constant-time removal of any item. In a `Set`, finding the first item slows after deletions, and churn
 * causes garbage collection.
 */
export class LinkedList<T> {
  length = 0;
  first: ListNode<T> | undefined;
  last: ListNode<T> | undefined;

  push(item: T): ListNode<T> {
    return this.#link({ item, previous: this.last, next: undefined, isLinked: true });
  }

  unshift(item: T): ListNode<T> {
    return this.#link({ item, previous: undefined, next: this.first, isLinked: true });
  }

  *[Symbol.iterator](): Iterator<T> {
    for (let node = this.first; node; node = node.next) yield node.item;
  }

  /** Idempotent. */
  remove(node: ListNode<T>): void {
    const { previous, next, isLinked } = node;
    if (!isLinked) return;
    node.isLinked = false;
    // A node that is still referred to must not keep the rest of the list alive.
    node.previous = node.next = undefined;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.last = previous;
    this.length--;
  }

  #link(node: ListNode<T>): ListNode<T> {
    if (node.previous) node.previous.next = node;
    else this.first = node;
    if (node.next) node.next.previous = node;
    else this.last = node;
    this.length++;
    return node;
  }
}
