// What `onEvent` is told. Authors store these, so their keys keep their spelling.
import type { Result } from "../../core/game/context.ts";

export interface EventSource {
  readonly game: string;
  readonly code: string;
  /** Unique for all time, unlike the join code. */
  readonly matchId: string;
  readonly region: string;
  readonly public: boolean;
  /** The queue that made the match, or null. */
  readonly queue: string | null;
  readonly tick: number;
  readonly atMs: number;
}

interface SeatedPlayer {
  readonly player: string;
  readonly name: string;
  readonly seat: number;
  readonly team: string | null;
}

export type EventDetail =
  | { readonly type: "made"; readonly options: Readonly<Record<string, unknown>> }
  /** A player has connected to a new seat. `waitedMs` is their time in a queue, or null. */
  | ({ readonly type: "joined"; readonly waitedMs: number | null } & SeatedPlayer)
  /** A player who had joined has lost the seat before the end. `"expired"` means that they did not come back in time. */
  | ({ readonly type: "left"; readonly reason: "left" | "kicked" | "expired" } & SeatedPlayer)
  | {
      readonly type: "ended";
      readonly outcome: Result["outcome"];
      readonly reason: string;
      /** Since the match was made. */
      readonly durationMs: number;
      /** How many of those who had joined were still there. */
      readonly players: number;
    }
  /** A crash or a deploy cut players off, or the match was `migrated` to a new definition. It carries on from storage. */
  | { readonly type: "restarted"; readonly migrated: boolean }
  | {
      readonly type: "error";
      /** The name of the backend's call that failed, `"create()"` or `"join()"` for a hook, or null if the rules did. */
      readonly call: string | null;
      /** The player whom that call or hook is about. */
      readonly player: string | null;
      readonly message: string;
      /** Empty if nothing was thrown, as when a call times out. */
      readonly stack: string;
    }
  /** A lockstep client's state differed from the server's, and was repaired. `field` is that client's own text. */
  | {
      readonly type: "desync";
      readonly player: string;
      /** Null for a spectator. */
      readonly seat: number | null;
      readonly desyncTick: number;
      readonly field: string;
    };

/** Something that happened to a match. Tell the kinds apart by `type`. */
export type MatchEvent = EventSource & EventDetail;

export type MatchErrorEvent = Extract<MatchEvent, { type: "error" }>;
