// A stretch of play on its way from the page that ran it: to the standby tick by tick, and now and then to the anchor.
import type { HashedRecord, Segment } from "../../core/formats/segment.ts";
import type { Patch } from "../../core/formats/stored-segment.ts";
import type { Result } from "../../core/game/context.ts";
import type { NumberedCommand } from "../../core/protocol/messages.ts";
import type { Unrevealed } from "../../core/simulation/sealed/kit.ts";
import type { State } from "../../core/simulation/state.ts";
import type { StoredInbox } from "../inputs/command-inbox.ts";

/** What play has changed about a seat or a shared screen. */
export interface Progress extends Omit<StoredInbox, "oldStreams"> {
  readonly alias: string;
  /** Whether the rules have seen the seat join. */
  readonly joined: boolean;
  readonly ready: boolean;
  readonly unrevealed: Unrevealed;
}

/** What play has changed about the room. The anchor decides the rest. */
export interface RoomProgress {
  readonly participants: readonly Progress[];
  readonly locked: boolean;
  /** Those whom the host or the rules have removed, until the anchor has taken them out too. */
  readonly kicked: readonly (readonly [alias: string, message: string])[];
}

export interface Checkpoint {
  /** The tick before the first record. */
  readonly afterTick: number;
  readonly records: readonly HashedRecord[];
  /** The state after the last record. A receiver who gets none runs the records. */
  readonly state?: State | undefined;
  /** The frames before that state, which `ctx.rewind` can reach. */
  readonly earlier?: readonly Patch[] | undefined;
  /** As it was after the last record. It is left out if it has not changed. */
  readonly room?: RoomProgress | undefined;
  /** From a mesh player who is leaving: their own commands that have not run. */
  readonly parting?: readonly NumberedCommand[] | undefined;
  readonly ending?: { readonly result: Result; readonly failure: Segment["failure"] } | undefined;
}

export function lastTickOf({ afterTick, records }: Checkpoint): number {
  return afterTick + records.length;
}
