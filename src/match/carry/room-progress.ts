// Reads from a room, and writes into one, the part that play changes.
import type { RosterEntry } from "../../core/game/context.ts";
import { entryOf } from "../../core/simulation/state.ts";
import type { Room } from "../room/room.ts";
import { type Participant, Seat } from "../room/seat.ts";
import type { Progress, RoomProgress } from "./checkpoint.ts";

/** On a page each token is an alias already. */
export function progressOf({ participants }: Room): Progress[] {
  return participants.flatMap((one) => {
    if (!one.commands) return [];
    const { stream, lastCommand, refusals } = one.commands.toStored();
    const { isInRoster = false, isReady = false, unrevealed = {} } = one instanceof Seat ? one : {};
    return {
      alias: one.token,
      stream,
      lastCommand,
      refusals: [...refusals],
      joined: isInRoster,
      ready: isReady,
      unrevealed,
    };
  });
}

/**
 * Brings a room in line with the state that has this roster.
 * With `keepsStreams`, a participant whose page has been replaced since keeps the new page's command numbers.
 */
export function applyProgress(
  room: Room,
  { participants, locked, kicked }: RoomProgress,
  roster: readonly RosterEntry[],
  { aliasOf, keepsStreams }: { readonly aliasOf: (one: Participant) => string; readonly keepsStreams: boolean },
): void {
  for (const one of room.participants) {
    const alias = aliasOf(one);
    const progress = participants.find((some) => some.alias === alias);
    if (progress && one.commands && (!keepsStreams || progress.stream === one.commands.stream))
      one.commands.adopt(progress);
    if (!(one instanceof Seat)) continue;
    one.adopt(one.hasArrived && !!progress?.joined && !!entryOf(roster, one.number), progress);
    const kick = kicked.find(([whose]) => whose === alias);
    if (kick) room.release(one, "kicked", kick[1]);
  }
  if (locked !== room.isLocked) room.change(null, () => room.setLocked(locked));
}
