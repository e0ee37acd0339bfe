import { notifyInBatches } from './notify-in-batches.js';
import { LinkedList, type ListNode } from '../util/linked-list.js';

export interface CloseListener {
  onClose(): void;
}

/** A listener's nodes in the lists of a closer and of its ancestors. */
export interface CloseSubscription {
  readonly node: ListNode<CloseListener>;
  readonly parent: CloseSubscription | undefined;
}

/** Tracks whether a runner or any of its ancestors is closed, and notifies the waiting runs. */
export class Closer {
  /** The closer of the root runner, from which this one derives. */
  readonly root: Closer;
  readonly #parent: Closer | undefined;
  readonly #listeners = new LinkedList<CloseListener>();
  #closed = false;

  constructor(parent?: Closer) {
    this.#parent = parent;
    this.root = parent?.root ?? this;
  }

  get closed(): boolean {
    return this.#closed || (this.#parent?.closed ?? false);
  }

  addListener(listener: CloseListener): CloseSubscription {
    return { node: this.#listeners.push(listener), parent: this.#parent?.addListener(listener) };
  }

  removeListener({ node, parent }: CloseSubscription): void {
    this.#listeners.remove(node);
    this.#parent?.removeListener(parent!);
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    notifyInBatches([...this.#listeners], (listener) => listener.onClose());
  }
}
