// Bounds on the registry's calls to other objects.
import { EdgetickError } from "../../core/errors.ts";
import type { Clock } from "../ports.ts";
import { withTimeout } from "../timeout.ts";

/** A call between objects has no timeout of its own. This one leaves a ban time to act within 5 s. */
const CALL_TIMEOUT_MS = 3000;
/** Bounds the calls that one piece of work has in flight. */
export const MAX_CALLS_AT_ONCE = 32;

/** Rejects with `"busy"` if the call takes too long. The call itself goes on. */
export function inTime<Answer>(clock: Clock, call: Promise<Answer>): Promise<Answer> {
  const busy = (): Error => new EdgetickError("busy", "The server is busy. Try again shortly.");
  return withTimeout(clock, CALL_TIMEOUT_MS, call, busy);
}

/** Runs `work` on each item, a bounded number at a time. Gives the errors, so that one failure stops no other item. */
export async function forEachAtOnce<Item>(
  items: readonly Item[],
  work: (item: Item) => Promise<unknown>,
): Promise<unknown[]> {
  const errors: unknown[] = [];
  const rest = items.values();
  async function drain(): Promise<void> {
    for (const item of rest) await work(item).catch((error: unknown) => errors.push(error));
  }
  await Promise.all(items.slice(0, MAX_CALLS_AT_ONCE).map(drain));
  return errors;
}
