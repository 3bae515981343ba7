import { invariant } from "../invariant.ts";
import type { Write } from "../ports.ts";

/** The most play that a crash can lose. One row a second is also most of what a match costs beyond being awake. */
export const WRITE_EVERY_MS = 1000;

const NOTHING = 0;
/** Store it with the next routine write. */
export const ROUTINE = 1;
/** Store it at once, while play goes on. */
export const URGENT = 2;
/** Store it at once, and send nothing until it is stored. */
export const BLOCKING = 3;
type Urgency = typeof NOTHING | typeof ROUTINE | typeof URGENT | typeof BLOCKING;

/** A write, and what to do once it is stored. */
export interface PreparedWrite {
  readonly write: Write;
  onStored(): void;
}

/** Decides when a match writes, and what must wait for that write. One write is in flight at a time. */
export class WriteScheduler {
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
    return this.#unstored < URGENT;
  }

  request(urgency: Urgency): void {
    if (urgency > this.#pending) this.#pending = urgency;
  }

  /** `tickMs` is null when no tick is coming. Then there is no later poll to wait for, so a routine write is due too. */
  isDue(nowMs: number, tickMs: number | null): boolean {
    if (this.#inFlight || this.#pending === NOTHING) return false;
    return this.#pending > ROUTINE || tickMs === null || nowMs - this.#lastWriteMs >= WRITE_EVERY_MS - tickMs / 2;
  }

  begin(prepared: PreparedWrite, nowMs: number): Write {
    invariant(!this.#inFlight, "one write is in flight at a time");
    this.#inFlight = { urgency: this.#pending, prepared };
    this.#pending = NOTHING;
    this.#lastWriteMs = nowMs;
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
