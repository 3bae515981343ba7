/** Every error that edgetick raises on purpose. `code` is stable, and the message is for people. */
export class EdgetickError extends Error {
  override readonly name: string = "EdgetickError";
  /** One of the codes in docs/limits.md, such as `"full"` or `"refused"`. */
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function fail(code: string, message: string): never {
  throw new EdgetickError(code, message);
}

export function messageOf(error: unknown): string {
  try {
    return String(error instanceof Error ? error.message : error);
  } catch {
    // A rule can throw anything, even an object that cannot be converted to a string.
    return typeof error;
  }
}
