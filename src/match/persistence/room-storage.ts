// Between a stored room and the objects that own its parts in memory.
import type { StoredRoom } from "../../core/formats/stored-room.ts";
import type { BackendLink } from "../backend/backend-link.ts";
import type { EventOutbox } from "../events/event-outbox.ts";
import type { RecordBudget } from "../inputs/record-budget.ts";
import type { Pacing } from "../pacing/pacing.ts";
import type { TurnClock } from "../pacing/turn-clock.ts";
import type { MatchInit } from "../ports.ts";
import type { RegistryLink } from "../registry/registry-link.ts";
import type { Broadcaster } from "../replication/broadcaster.ts";
import type { Room } from "../room/room.ts";
import type { Journal } from "./journal.ts";
import type { PreparedWrite } from "./write-scheduler.ts";

interface RoomOwners {
  readonly journal: Journal;
  readonly room: Room;
  readonly turnClock: TurnClock;
  readonly recordBudget: RecordBudget;
  readonly broadcaster: Broadcaster;
  readonly playPacing: Pacing;
  readonly backend: BackendLink;
  readonly events: EventOutbox;
  readonly registry: RegistryLink | null;
  readonly anchor: { toStored(): Pick<StoredRoom, "anchor">; beginWrite(): () => void } | null;
}

export function newStoredRoom(init: MatchInit, nowMs: number): StoredRoom {
  return {
    init,
    createdAtMs: nowMs,
    seats: [],
    spectators: [],
    host: null,
    locked: false,
    startRequested: false,
    kicked: [],
    departed: [],
    firstArrivalMs: null,
    emptySinceMs: nowMs,
    clockAtMs: nowMs,
    botsDueMs: null,
    unwatchedRecords: 0,
    replayBytes: 0,
    ended: null,
    outbox: null,
    successor: null,
  };
}

/** Puts the room and the newest ticks into one write. Throws `"too_large"`, having changed nothing, if they do not fit. */
export function prepareWrite(
  { journal, room, turnClock, recordBudget, broadcaster, playPacing, backend, events, registry, anchor }: RoomOwners,
  nowMs: number,
): PreparedWrite {
  const { lifecycle } = room;
  const registered = registry?.beginWrite(nowMs);
  room.forgetDepartedBefore(journal.firstTick);
  const write = journal.write({
    init: lifecycle.init,
    createdAtMs: lifecycle.createdAtMs,
    ...room.toStored(),
    ...turnClock.toStored(),
    replayBytes: journal.replayBytes,
    ...lifecycle.toStored(),
    ...room.recovery.toStored(nowMs),
    ...backend.toStored(),
    ...anchor?.toStored(),
    registry: registered?.stored,
    ...recordBudget.toStored(nowMs),
    // A ticking match cannot hibernate, and its last tick is always followed by a write.
    ...(playPacing.clock ? {} : broadcaster.toStored()),
  });
  // Storing a seat releases its welcome and the answers to its commands.
  const callbacks = [...room.seats, backend, events, room.screen?.commands, anchor].map((owner) => owner?.beginWrite());
  callbacks.push(registered?.onStored);
  return { write, onStored: () => callbacks.forEach((callback) => callback?.()) };
}
