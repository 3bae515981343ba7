/** Cloudflare gives the objects of one isolate 128 MB. The rest is for code, sockets, and garbage not yet collected. */
export const POOL_BYTES = 80 * 1024 * 1024;
/** An object is not told of its eviction, so a claim lapses unless a tick renews it. An idle match hibernates sooner. */
const CLAIM_LASTS_MS = 30_000;

/** The memory that the matches of one isolate share. */
export class MemoryPool {
  readonly #claims = new Map<string, { readonly bytes: number; readonly atMs: number }>();

  /** Records what a match takes now, and returns what all of them take. */
  claim(match: string, bytes: number, nowMs: number): number {
    this.#claims.set(match, { bytes, atMs: nowMs });
    let total = 0;
    for (const [one, claim] of this.#claims) {
      if (nowMs - claim.atMs > CLAIM_LASTS_MS) this.#claims.delete(one);
      else total += claim.bytes;
    }
    return total;
  }
}
