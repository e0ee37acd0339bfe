import { once } from 'node:events';
import type { BackOffRunner } from 'backoff-runner';
import { WebSocket } from 'ws';

/** Listens to a WebSocket, and connects again when it drops. Give its runner a `resetAfter`. */
export class FeedClient {
  readonly #closing = new AbortController();
  readonly #url: string;
  readonly #runner: BackOffRunner;

  constructor(url: string, runner: BackOffRunner) {
    this.#url = url;
    this.#runner = runner;
  }

  /** Resolves after `close()`, and rejects if the runner gives up. */
  async listen(onMessage: (text: string) => void): Promise<void> {
    const { signal } = this.#closing;
    try {
      await this.#runner.run(() => this.#connect(onMessage, signal), { signal });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  close(): void {
    this.#closing.abort();
  }

  /** One attempt is one connection, from the handshake to the disconnection. */
  async #connect(onMessage: (text: string) => void, signal: AbortSignal): Promise<never> {
    const socket = new WebSocket(this.#url, { handshakeTimeout: 5_000 });
    socket.on('message', (data) => onMessage(String(data)));
    try {
      const [code] = await once(socket, 'close', { signal });
      throw new Error(`The connection was closed with code ${code}`);
    } finally {
      // Terminating the socket during the handshake is reported as an error.
      socket.on('error', () => {}).terminate();
    }
  }
}
