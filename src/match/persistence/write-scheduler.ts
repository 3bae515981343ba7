import { invariant } from "../invariant.ts";
import type { Write } from "../ports.ts";
import { OTHER_COST_MS, WriteBudget } from "./write-budget.ts";

/** The most play that a crash can lose. One row a second is also most of what a match costs beyond being awake. */
export const WRITE_EVERY_MS = 1000;

const NOTHING = 0;
/** Store it with the next routine write. */
export const ROUTINE = 1;
/** Store it with the next routine write, and answer no request until then. It is for a player past their budget. */
const SHARED = 2;
/** Store it at once, while play goes on. */
export const URGENT = 3;
/** Store it at once, and send nothing until it is stored. */
export const BLOCKING = 4;
type Urgency = typeof NOTHING | typeof ROUTINE | typeof SHARED | typeof URGENT | typeof BLOCKING;

/** A write, and what to do once it is stored. */
export interface PreparedWrite {
  readonly write: Write;
  onStored(): void;
}

/** Decides when a match writes, and what must wait for that write. One write is in flight at a time. */
export class WriteScheduler {
  readonly budget = new WriteBudget();
  #pending: Urgency = NOTHING;
  #inFlight: { readonly urgency: Urgency; readonly prepared: PreparedWrite } | null = null;
  #lastWriteMs = -Infinity;

  get isWriting(): boolean {
    return this.#inFlight !== null;
  }

  get holdsSends(): boolean {
    return this.#unstored === BLOCKING;
  }

  /** Whether everything but routine play is in storage. */
  get isDurable(): boolean {
    return this.#unstored < SHARED;
  }

  request(urgency: Urgency): void {
    if (urgency > this.#pending) this.#pending = urgency;
  }

  /** Asks for a write that a player has caused. Past their budget, it shares the next routine write. */
  requestFor(player: string, urgency: typeof ROUTINE | typeof URGENT, nowMs: number): void {
    const isAllowed = this.budget.allowsAtMs(player) <= nowMs;
    if (isAllowed) this.budget.chargeNextWrite(player, OTHER_COST_MS);
    this.request(isAllowed || urgency === ROUTINE ? urgency : SHARED);
  }

  /**
   * When the next write should begin. `tickMs` is null when no tick is coming. Then nothing is gained by waiting, so a
   * routine write is due at once, unless a player keeps causing them.
   */
  dueAtMs(nowMs: number, tickMs: number | null): number {
    if (this.#inFlight || this.#pending === NOTHING) return Infinity;
    if (this.#pending > SHARED || (tickMs === null && !this.budget.isNearLimit(nowMs))) return nowMs;
    return this.#lastWriteMs + WRITE_EVERY_MS - (tickMs ?? 0) / 2;
  }

  begin(prepared: PreparedWrite, nowMs: number): Write {
    invariant(!this.#inFlight, "one write is in flight at a time");
    this.#inFlight = { urgency: this.#pending, prepared };
    this.#pending = NOTHING;
    this.#lastWriteMs = nowMs;
    this.budget.writeBegan(nowMs);
    return prepared.write;
  }

  stored(): void {
    invariant(this.#inFlight, "only a write that began is stored");
    this.#inFlight.prepared.onStored();
    this.#inFlight = null;
  }

  get #unstored(): number {
    return Math.max(this.#pending, this.#inFlight?.urgency ?? NOTHING);
  }
}
