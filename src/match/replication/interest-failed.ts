import { messageOf } from "../../core/errors.ts";

/** A throw from one of the author's `interest` functions. It names that function, and keeps the author's stack. */
export class InterestFailed extends Error {
  constructor(hook: string, cause: unknown) {
    super(`in ${hook}(): ${messageOf(cause)}`, { cause });
    if (cause instanceof Error) this.stack = String(cause.stack);
  }
}
