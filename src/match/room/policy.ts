import type { Policy } from "../../core/game/policy.ts";

/** How a room treats its players. The game's mode gives the defaults. */
export interface RoomPolicy extends Required<Policy> {
  /** Whether players take part without being connected, as in a game by post. */
  readonly isAsynchronous: boolean;
  /** How long a dropped player keeps the seat. */
  readonly graceMs: number;
  /** How long a waiting room keeps that seat, if nobody needs it. It is never less than `graceMs`. */
  readonly waitingRoomKeepMs: number;
  /** Whether a bot plays a dropped player's seat. */
  readonly botsTakeOver: boolean;
  readonly maxLifetimeMs: number;
  /** False if players' pages may run the match, and so may forge its result. */
  readonly isTrusted: boolean;
  /**
   * Whether a player who comes back is welcomed only once that is stored. Otherwise a crash could lose the return, and
   * their earlier absence would go on counting. False on a page, since the anchor keeps the seats.
   */
  readonly storesReturns: boolean;
}
