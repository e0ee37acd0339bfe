// The names that the docs' snippets use without declaring them: the reader's own code, and a runner.
declare const runner: import('backoff-runner').BackOffRunner;

declare const dataSource: import('typeorm').DataSource;

declare class Account {
  id: number;
  cents: number;
}

interface Row {
  id: number;
}

declare function charge(
  payment: { cents: number; idempotencyKey: string },
  signal?: AbortSignal,
): Promise<void>;
declare function consume(signal?: AbortSignal): Promise<never>;
declare function loadJob(): Promise<{ state: 'running' | 'done' | 'cancelled' }>;
declare function loadUser(id: number, signal?: AbortSignal): Promise<{ name: string }>;
declare function rowsAfter(id: number | undefined, signal?: AbortSignal): AsyncIterable<Row>;
declare function sendMail(message: unknown): Promise<void>;
declare function isUnauthorized(error: unknown): boolean;
declare function loadOrders(token: string, signal?: AbortSignal): Promise<Row[]>;
declare function fetchToken(): Promise<string>;
