/** A player's accepted moves may each have a write of their own twice a second, which is as fast as people play. */
export const MOVE_COST_MS = 500;
/** Anything else that needs a write, such as a refusal, a room action or a reconnection, may have one once a second. */
export const OTHER_COST_MS = 1000;
/** The budget holds 20 moves, so that a quick run of them is never held back. */
const BURST_MS = 10_000;
/** A player this close to the limit is about to pass it again. */
const NEAR_LIMIT_MS = 2 * OTHER_COST_MS;

/**
 * How many writes each player may cause: a token bucket, counted in time. It goes by player, so that taking another seat
 * does not refill it. It is not stored, because it refills in the time that a match takes to hibernate.
 */
export class WriteBudget {
  /** When each bucket will be full again. Those that are full are forgotten at the next write. */
  readonly #fullAtMs = new Map<string, number>();
  /** The players who wait for the next write, and what it will cost them. */
  readonly #nextCosts = new Map<string, number>();
  readonly #isUnlimited: boolean;
  #nearLimitUntilMs = -Infinity;

  constructor(isUnlimited = false) {
    this.#isUnlimited = isUnlimited;
  }

  /** From when that player may cause a write. */
  allowsAtMs(player: string): number {
    return (this.#fullAtMs.get(player) ?? -Infinity) - BURST_MS;
  }

  /** Whether some player is causing writes as fast as the budget allows. */
  isNearLimit(nowMs: number): boolean {
    return nowMs < this.#nearLimitUntilMs;
  }

  /** A player pays for a write once, at the lowest cost of all that it stores for them. */
  chargeNextWrite(player: string, costMs: number): void {
    if (this.#isUnlimited) return;
    this.#nextCosts.set(player, Math.min(costMs, this.#nextCosts.get(player) ?? Infinity));
  }

  writeBegan(nowMs: number): void {
    for (const [player, fullAtMs] of this.#fullAtMs) if (fullAtMs <= nowMs) this.#fullAtMs.delete(player);
    for (const [player, costMs] of this.#nextCosts) {
      const fullAtMs = (this.#fullAtMs.get(player) ?? nowMs) + costMs;
      this.#fullAtMs.set(player, fullAtMs);
      this.#nearLimitUntilMs = Math.max(this.#nearLimitUntilMs, fullAtMs - BURST_MS + NEAR_LIMIT_MS);
    }
    this.#nextCosts.clear();
  }
}
