import { invariant } from "../invariant.ts";
import type { Write } from "../ports.ts";
import { MOVE_COST_MS, OTHER_COST_MS, WriteBudget } from "./write-budget.ts";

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

/** Who pays for the commits that no player's command caused. No player has this id. */
export const RULES = "";

/** A write, and what to do once it is stored. */
export interface PreparedWrite {
  readonly write: Write;
  onStored(): void;
}

/** Decides when a match writes, and what must wait for that write. One write is in flight at a time. */
export class WriteScheduler {
  readonly budget: WriteBudget;
  #pending: Urgency = NOTHING;
  /** When a committed tick may be written. `Infinity` when none is waiting. */
  #commitAtMs = Infinity;
  /** Whether sends have been held for longer than one write: by an earlier one, or by the wait for a budget. */
  #isHoldLong = false;
  #inFlight: { readonly urgency: Urgency; readonly prepared: PreparedWrite } | null = null;
  #lastWriteMs = -Infinity;

  constructor(hasFreeWrites = false) {
    this.budget = new WriteBudget(hasFreeWrites);
  }

  get isWriting(): boolean {
    return this.#inFlight !== null;
  }

  get holdsSends(): boolean {
    return this.#unstored === BLOCKING || this.#commitAtMs < Infinity;
  }

  /** Whether ticks must wait for the write in flight. Otherwise ticks that keep committing would never be shown. */
  get holdsTicks(): boolean {
    return this.#isHoldLong && this.#inFlight?.urgency === BLOCKING;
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

  /** Holds sends until this tick is stored. Past its payers' budgets, the write waits, and later ticks share it. */
  commit(payers: readonly string[], nowMs: number, costMs = MOVE_COST_MS): void {
    for (const payer of payers) {
      this.budget.chargeNextWrite(payer, costMs);
      this.#commitAtMs = Math.min(this.#commitAtMs, Math.max(nowMs, this.budget.allowsAtMs(payer)));
    }
    this.#isHoldLong ||= this.#commitAtMs > nowMs;
  }

  /**
   * When the next write should begin. `tickMs` is null when no tick is coming. Then nothing is gained by waiting, so a
   * routine write is due at once, unless a player keeps causing them.
   */
  dueAtMs(nowMs: number, tickMs: number | null): number {
    if (this.#inFlight) return Infinity;
    if (this.#commitAtMs < Infinity && this.#pending <= SHARED) return this.#commitAtMs;
    if (this.#pending === NOTHING) return Infinity;
    if (this.#pending > SHARED || (tickMs === null && !this.budget.isNearLimit(nowMs))) return nowMs;
    return this.#lastWriteMs + WRITE_EVERY_MS - (tickMs ?? 0) / 2;
  }

  begin(prepared: PreparedWrite, nowMs: number): Write {
    invariant(!this.#inFlight, "one write is in flight at a time");
    this.#inFlight = { urgency: this.holdsSends ? BLOCKING : this.#pending, prepared };
    this.#pending = NOTHING;
    this.#commitAtMs = Infinity;
    this.#lastWriteMs = nowMs;
    this.budget.writeBegan(nowMs);
    return prepared.write;
  }

  stored(): void {
    invariant(this.#inFlight, "only a write that began is stored");
    const { prepared, urgency } = this.#inFlight;
    prepared.onStored();
    this.#inFlight = null;
    this.#isHoldLong = this.holdsSends && (this.#isHoldLong || urgency === BLOCKING);
  }

  get #unstored(): number {
    return Math.max(this.#pending, this.#inFlight?.urgency ?? NOTHING);
  }
}
