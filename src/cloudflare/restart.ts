// Restarts an object that has kept its old code through a deploy, as a busy one does under the "deferred" strategy.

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
