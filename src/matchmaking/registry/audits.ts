// When a shard asks a match whether an entry still holds. It is only for what a match failed to tell it.

/** How often a shard that holds anything looks for the entries that are due. */
export const AUDIT_EVERY_MS = 86_400_000;
/** One alarm asks this many matches. The rest wait for the next. */
export const AUDIT_BATCH = 256;
export const NEXT_BATCH_MS = 1000;
/** A match's own news of its end or deletion has this long to arrive first. */
const SLACK_MS = 3_600_000;
/** A match with no greatest age is asked as seldom as a turn-based one. */
const MAX_UNASKED_MS = 365 * 86_400_000;

/** `overByMs` is when the entry should have gone by itself, or null if there is no such time. */
export function nextAuditMs(overByMs: number | null, nowMs: number): number {
  return Math.max(overByMs ?? nowMs + MAX_UNASKED_MS, nowMs) + SLACK_MS;
}
