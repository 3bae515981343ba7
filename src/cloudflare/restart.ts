// Restarts an object that has kept its old code: through a "deferred" deploy, or through an edit under Vite.

/** Holds the last deploy that the object restarted for, and when. */
const RESTARTED_KEY = "restarted";
/** A restart does not help if the caller is the older, or the object is pinned to its code. So it is tried this rarely. */
const RETRY_RESTART_MS = 60_000;

/** Resets the object, so that its callers repeat their calls on the newest code. Resolves if that was just tried. */
export async function restartFor(ctx: DurableObjectState, deploy: string): Promise<void> {
  const last = ctx.storage.kv.get<{ deploy: string; atMs: number }>(RESTARTED_KEY);
  if (last?.deploy === deploy && Date.now() - last.atMs < RETRY_RESTART_MS) return;
  await ctx.blockConcurrencyWhile(async () => {
    ctx.storage.kv.put(RESTARTED_KEY, { deploy, atMs: Date.now() });
    await ctx.storage.sync();
    ctx.abort("Restarting to take the code of a new deploy.");
  });
}

/** Not a WeakSet, since a reload may evaluate this module again. */
const HAS_INSTANCE = Symbol.for("edgetick.hasInstance");

/**
 * Resets the object if it already has an instance. After an edit, Cloudflare's Vite plugin makes a new instance and
 * leaves the old one running. Both would tick the same match, and write to the same storage.
 */
export function restartIfReloaded(ctx: DurableObjectState): DurableObjectState {
  if (HAS_INSTANCE in ctx) ctx.abort("Restarting to take the edited code.");
  return Object.defineProperty(ctx, HAS_INSTANCE, { value: true });
}
