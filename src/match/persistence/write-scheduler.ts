import type { Member } from "../connections/member.ts";
import type { Write } from "../ports.ts";
import type { Room } from "../room/room.ts";
import type { Journal } from "./journal.ts";

/** The most play that a crash can lose. One row a second is also most of what a match costs beyond being awake. */
export const WRITE_EVERY_MS = 1000;

/** How soon something must be stored. */
export const NOTHING = 0;
/** With the next routine write. */
export const ROUTINE = 1;
/** At once, while play goes on. */
export const URGENT = 2;
/** At once, and before anyone is told. */
export const BLOCKING = 3;
type Need = typeof NOTHING | typeof ROUTINE | typeof URGENT | typeof BLOCKING;

/** Decides when to write, and holds back what must wait for a write. One write is in flight at a time. */
export class WriteScheduler {
  readonly #journal: Journal;
  #pending: Need = NOTHING;
  #inFlight: Need = NOTHING;
  #answers: (readonly [member: Member, stream: string, lastCommand: number])[] = [];
  #writtenAtMs = -Infinity;

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  get isWriting(): boolean {
    return this.#inFlight > NOTHING;
  }

  get holdsSends(): boolean {
    return Math.max(this.#pending, this.#inFlight) === BLOCKING;
  }

  get isDurable(): boolean {
    return Math.max(this.#pending, this.#inFlight) < URGENT;
  }

  need(need: Need): void {
    if (need > this.#pending) this.#pending = need;
  }

  /** `tickMs` is null when no tick is coming, so there is no later write to wait for. */
  nextWrite(room: Room, members: Iterable<Member>, nowMs: number, tickMs: number | null): Write | undefined {
    if (this.isWriting || this.#pending === NOTHING) return undefined;
    if (this.#pending === ROUTINE && tickMs !== null && nowMs - this.#writtenAtMs < WRITE_EVERY_MS - tickMs / 2)
      return undefined;
    const write = this.#journal.write(room);
    this.#answers = [...members].flatMap((member) =>
      member.seat ? [[member, member.seat.stream, member.seat.lastCommand] as const] : [],
    );
    [this.#inFlight, this.#pending, this.#writtenAtMs] = [this.#pending, NOTHING, nowMs];
    return write;
  }

  /** Releases the welcomes, and the answers to commands, that the write covered. */
  stored(): void {
    this.#inFlight = NOTHING;
    for (const [member, stream, lastCommand] of this.#answers.splice(0)) {
      member.arrivalIsStored = true;
      if (member.seat!.stream === stream) member.answered = lastCommand;
    }
  }
}
