import type { Deadlines } from "../deadlines.ts";
import type { Room } from "./room.ts";
import { type Participant, Screen, Seat } from "./seat.ts";

/** How long a pass is good. It is long enough for a slow phone to open its socket, and short enough that others wait. */
const PASS_MS = 20_000;
/** A shared screen keeps its place, and so its room, as long as a waiting room keeps a host's seat by default. */
const SCREEN_KEEP_MS = 600_000;
/** In a queue's match the others cannot start until a reserved seat is used or freed, so renewing it gains less. */
const QUEUE_RENEWAL_MS = 10_000;
/** The time that a pass may need to reach its socket. No pass is given out with less than this left. */
const IN_TRANSIT_MS = 5000;
/** A renewal costs a write, so one that would gain less than this is left out. */
const MIN_RENEWAL_GAIN_MS = 2000;

/**
 * Decides how long an absent participant keeps their place. Every deadline follows from `awaySinceMs`.
 *
 * A place is safe for its term: a pass's 20 s, or a dropped player's grace period, or a line-up's hold.
 * After that it is overdue. It is then freed, unless a waiting room keeps it or its pass was renewed, and then it
 * gives way to anyone who needs it.
 */
export class Passes {
  readonly #room: Room;

  constructor(room: Room) {
    this.#room = room;
  }

  get firstExpiryMs(): number {
    return Math.min(
      ...this.#room.participants.map((one) => (one.awaySinceMs === null ? Infinity : this.#expiryMs(one))),
    );
  }

  isOverdue(one: Participant, nowMs: number): boolean {
    return this.#overdueAtMs(one) <= nowMs;
  }

  /** Those of these whose places a newcomer may take in a full room, the longest absent first. */
  givingWay<One extends Participant>(among: readonly One[], nowMs: number): One[] {
    const isRepeatedNoShow = (one: One): boolean =>
      one.awaySinceMs !== null && !isDroppedSeat(one) && !(one instanceof Screen) && this.#room.wasNoShow(one.player!);
    return among
      .filter((one) => this.isOverdue(one, nowMs) || isRepeatedNoShow(one))
      .sort((a, b) => a.awaySinceMs! - b.awaySinceMs!);
  }

  /**
   * Call it before giving a participant their pass again. It makes the pass last, but only once after the term, so that
   * nobody holds a place by asking. A place that would then expire with its pass in transit is freed at once.
   */
  renew(one: Participant, nowMs: number): void {
    if (one.awaySinceMs === null) return;
    one.cancelLeaving();
    const termEndMs = this.#termEndMs(one);
    const renewalMs = this.#renewalMs(one);
    const gainMs = nowMs + renewalMs - Math.max(termEndMs, one.renewedAtMs + renewalMs);
    if (one.renewedAtMs < termEndMs && gainMs >= MIN_RENEWAL_GAIN_MS)
      this.#room.change(one, () => one.renewPass(nowMs));
    else if (this.#expiryMs(one) < nowMs + IN_TRANSIT_MS) this.revoke(one);
  }

  /** Renews a pass that would expire while its player's request is being checked. It never frees a place. */
  renewIfExpiring(one: Participant, nowMs: number): void {
    if (one.awaySinceMs === null || one.presence === "leaving" || one.renewedAtMs >= this.#termEndMs(one)) return;
    const leftMs = this.#expiryMs(one) - nowMs;
    if (leftMs > 0 && leftMs < IN_TRANSIT_MS) this.#room.change(one, () => one.renewPass(nowMs));
  }

  /** Frees the places whose time is up. */
  expire(deadlines: Deadlines): void {
    for (const places of [this.#room.seats, this.#room.spectators]) {
      for (const one of places) {
        if (deadlines.reachedOrWake(this.#overdueAtMs(one)) && deadlines.reachedOrWake(this.#expiryMs(one)))
          this.revoke(one);
      }
    }
  }

  /** Frees an absent participant's place. One who was given a pass and did not use it is remembered as a no-show. */
  revoke(one: Participant): void {
    if (one.presence === "reserved" || one.renewedAtMs > -Infinity) this.#room.noteNoShow(one.player!);
    this.#room.release(one, "bad_token", `The ${one instanceof Seat ? "seat" : "pass"} has expired.`);
  }

  #termEndMs(one: Participant): number {
    if (one instanceof Screen) return one.awaySinceMs! + SCREEN_KEEP_MS;
    const { policy, lifecycle } = this.#room;
    const ownEndMs = one.awaySinceMs! + (isDroppedSeat(one) ? policy.graceMs : PASS_MS);
    if (!(one instanceof Seat && lifecycle.init.lineUp)) return ownEndMs;
    return one.isClaimed ? Math.max(ownEndMs, lifecycle.holdEndMs) : lifecycle.holdEndMs;
  }

  #renewalMs({ presence }: Participant): number {
    return presence === "reserved" && this.#room.lifecycle.init.queue ? QUEUE_RENEWAL_MS : PASS_MS;
  }

  /** A leaver is never overdue, since the seat is freed when their last commands have run. */
  #overdueAtMs(one: Participant): number {
    if (one.awaySinceMs === null || one.presence === "leaving") return Infinity;
    return Math.max(this.#termEndMs(one), one.renewedAtMs + IN_TRANSIT_MS, this.#room.recovery.untilMs);
  }

  #expiryMs(one: Participant): number {
    const { lifecycle, policy, recovery } = this.#room;
    const isKept = isDroppedSeat(one) && !lifecycle.hasStarted && !lifecycle.isArranged;
    const endMs = isKept ? one.awaySinceMs! + policy.waitingRoomKeepMs : this.#termEndMs(one);
    return Math.max(endMs, one.renewedAtMs + this.#renewalMs(one), recovery.untilMs);
  }
}

function isDroppedSeat(one: Participant): boolean {
  return one instanceof Seat && one.hasArrived;
}
