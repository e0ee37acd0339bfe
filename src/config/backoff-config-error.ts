/** Config that is unknown, ambiguous or out of range. The message says what is accepted. */
export class BackoffConfigError extends Error {
  override readonly name = 'BackoffConfigError';

  /** @param key The key or variable, as the user wrote it. */
  constructor(
    readonly key: string,
    message: string,
  ) {
    super(message);
  }
}
