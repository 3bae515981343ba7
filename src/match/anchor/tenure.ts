import type { StoredAnchor } from "../../core/formats/stored-room.ts";
import type { Placement } from "../../core/protocol/peer/anchor-messages.ts";
import { EDGE } from "./placement.ts";

/** Time for a final checkpoint to arrive from a slow phone. After it, the edge plays on from what it has. */
export const RECALL_MS = 2000;
/** The pause before pages may try again after they have failed. It is longer than a dead link takes to show. */
const FIRST_RETRY_MS = 6000;
/** The same after they gave the match back in good order, as when every tab is hidden. */
const FIRST_PAUSE_MS = 500;
const MAX_RETRY_MS = 300_000;
/** Each move is a hiccup for every player, so the pause doubles with each term that was shorter than this. */
const STEADY_MS = 60_000;

/**
 * Any player can end a term, and a mesh's change of room or a standby's claim has no pause. So terms on pages also have a
 * budget: one in this time, after a burst that lets eight players join a mesh one by one.
 */
const TERM_COST_MS = 10_000;
const TERM_BURST_MS = 7 * TERM_COST_MS;

/** Why the edge wants the match back. `"room"` is a change that a mesh needs the anchor for, and `"distrust"` is for good. */
export type RecallCause = "room" | "unfit" | "failure" | "distrust";

type StoredPart = Omit<StoredAnchor, "peers" | "lastPeer">;

/** Who runs the match, under which term, and when it may next move. */
export class Tenure {
  #stored: StoredPart;

  constructor(stored: StoredPart | undefined) {
    const {
      term = 0,
      placement = EDGE,
      sinceMs = 0,
      tick = 0,
      recall = null,
      retryAtMs = 0,
      setbacks = 0,
      spentUntilMs = 0,
    } = stored ?? {};
    this.#stored = {
      term,
      placement,
      sinceMs,
      tick,
      recall,
      retryAtMs,
      setbacks,
      spentUntilMs,
      vacantSinceMs: stored?.vacantSinceMs ?? null,
    };
  }

  get term(): number {
    return this.#stored.term;
  }

  get placement(): Placement {
    return this.#stored.placement;
  }

  get isCarried(): boolean {
    return this.placement.kind !== "edge";
  }

  /** When this term began, and the anchor's tick then. */
  get since(): { readonly atMs: number; readonly tick: number } {
    return { atMs: this.#stored.sinceMs, tick: this.#stored.tick };
  }

  /** When the edge stops waiting for the pages' last checkpoint. Null unless the match has been recalled. */
  get recallEndMs(): number | null {
    return this.#stored.recall?.endMs ?? null;
  }

  /** The match stays on the edge until then. */
  get retryAtMs(): number {
    return Math.max(this.#stored.retryAtMs, this.affordsTermAtMs);
  }

  /** From when the budget allows another term on pages. */
  get affordsTermAtMs(): number {
    return this.#stored.spentUntilMs - TERM_BURST_MS;
  }

  /** Since when the authority has had no socket. */
  get vacantSinceMs(): number | null {
    return this.#stored.vacantSinceMs;
  }

  noteVacant(isVacant: boolean, nowMs: number): void {
    this.#change({ vacantSinceMs: isVacant ? (this.vacantSinceMs ?? nowMs) : null });
  }

  /** Begins a term on pages. */
  moveTo(placement: Placement, tick: number, nowMs: number): void {
    this.#change({ term: this.term + 1, placement, sinceMs: nowMs, tick, recall: null, vacantSinceMs: null });
    if (this.isCarried) this.#change({ spentUntilMs: Math.max(this.#stored.spentUntilMs, nowMs) + TERM_COST_MS });
  }

  /** The standby changes within a term, since it does not decide whose play counts. */
  setStandby(standby: number | null): void {
    const { placement } = this;
    if (placement.kind === "player")
      this.#change({ placement: { kind: "player", authority: placement.authority, standby } });
  }

  /** Asks the authority to do without its standby, which keeps its place until then. */
  relieveStandby(): void {
    const { placement } = this;
    if (placement.kind === "player") this.#change({ placement: { ...placement, relieving: true } });
  }

  recall(cause: RecallCause, nowMs: number): void {
    const { recall } = this.#stored;
    if (!recall || cause === "distrust") this.#change({ recall: { cause, endMs: recall?.endMs ?? nowMs + RECALL_MS } });
  }

  /** Gives the pages their whole time again, after the anchor itself was down or slow. */
  extendRecall(untilMs: number): void {
    const { recall } = this.#stored;
    if (recall && recall.endMs < untilMs) this.#change({ recall: { ...recall, endMs: untilMs } });
  }

  stayOnEdgeUntil(atMs: number): void {
    this.#change({ retryAtMs: Math.max(this.retryAtMs, atMs) });
  }

  /** Begins a term on the edge. `cause` counts if the match was not recalled for another. */
  moveToEdge(given: RecallCause, tick: number, nowMs: number): void {
    const { recall, sinceMs, setbacks: earlier } = this.#stored;
    const cause = given === "distrust" ? given : (recall?.cause ?? given);
    const setbacks = nowMs - sinceMs >= STEADY_MS ? 0 : earlier;
    const firstMs = { room: 0, unfit: FIRST_PAUSE_MS, failure: FIRST_RETRY_MS, distrust: 0 }[cause];
    this.moveTo(EDGE, tick, nowMs);
    this.#change({ setbacks: setbacks + (cause === "room" ? 0 : 1) });
    const pauseMs = Math.min(MAX_RETRY_MS, firstMs * 2 ** Math.min(setbacks, 10));
    this.stayOnEdgeUntil(cause === "distrust" ? Number.MAX_SAFE_INTEGER : nowMs + pauseMs);
  }

  toStored(): StoredPart {
    return this.#stored;
  }

  #change(changes: Partial<StoredPart>): void {
    this.#stored = { ...this.#stored, ...changes };
  }
}
