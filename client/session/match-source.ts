// What the public `Match` is built over. `Session` implements it, and so does a Web Worker's `Mirror` on the page.
import type { Packed } from "../../src/core/codec/field-type.ts";
import type { EdgetickError } from "../../src/core/errors.ts";
import type { Result, RosterEntry } from "../../src/core/game/context.ts";
import type { Game } from "../../src/core/game/game.ts";
import type { Timeline } from "../../src/core/world/timeline.ts";
import type { Listeners } from "./listeners.ts";

export type Status = "connecting" | "waiting" | "playing" | "reconnecting" | "ended" | "closed";

/** Where the rules run: on the server, on the page of the player in `seat`, on every player's page, or only on this one. */
export type Topology =
  | { readonly kind: "edge" }
  | { readonly kind: "player"; readonly seat: number }
  | { readonly kind: "mesh" }
  | { readonly kind: "local" };

export interface Player<TeamName extends string = string> extends RosterEntry<TeamName> {
  readonly host: boolean;
  readonly ready: boolean;
  /** Whether this player has asked for a rematch. */
  readonly rematch: boolean;
}

export interface Stats {
  /** The round trip. In a stall or an outage it is how long an answer has been awaited, so it keeps rising. */
  readonly rttMs: number;
  /** Message payloads since joining. */
  readonly bytesDown: number;
  readonly bytesUp: number;
  readonly snapshots: number;
  /** Snapshots that disagreed with the prediction; in lockstep, rollbacks that changed the world. */
  readonly corrections: number;
  /** The field that last mispredicted, such as `players[3].x`. */
  readonly mispredicted: string | null;
  /** How far behind the newest snapshot's usual arrival the others are drawn. */
  readonly interpolationDelayMs: number;
  /** Whether the last `view()` had run out of snapshots and held the others still. */
  readonly starved: boolean;
}

/** What changes rarely. Each field is the one of that name on `Match`. */
export interface RoomSummary {
  readonly code: string;
  readonly seat: number;
  readonly result: Result | null;
  readonly roster: readonly Player[];
  readonly options: unknown;
  readonly locked: boolean;
  readonly isHost: boolean;
}

/** Presses and commands are named by their place in the game's layout. */
export interface MatchSource {
  readonly game: Game;
  readonly listeners: Listeners;
  readonly room: RoomSummary;
  /** The confirmed frames. */
  readonly timeline: Timeline;
  readonly status: Status;
  readonly error: EdgetickError | null;
  /** Absent means the edge. */
  readonly topology?: Topology;
  readonly time: number;
  readonly stats: Stats;
  /** The world to draw now. */
  view(): unknown;
  setInput(changes: unknown): void;
  press(index: number): void;
  command(index: number, payload: Packed): Promise<void>;
  /** Closes because the player asked to. */
  quit(givesUpSeat: boolean): void;
  /** Makes sure that `listeners` is drained soon, but not before the caller's own code has finished. */
  wake(): void;
}
