// The two ways that a match comes into memory: new, or from its rows.
import { fail } from "../../core/errors.ts";
import { wasWrittenBy } from "../../core/formats/definition.ts";
import { openChanged } from "../../core/formats/migrate.ts";
import { joinRows } from "../../core/formats/rows.ts";
import { decodeStored } from "../../core/formats/segment.ts";
import type { Rules } from "../../core/game/rules.ts";
import { type Plain, STRICT, naming, overlay, pack, unpack } from "../../core/schema/pack.ts";
import { Simulation } from "../../core/simulation/simulation.ts";
import { initialState } from "../../core/simulation/state.ts";
import type { MatchInit } from "../ports.ts";
import { type Room, isClockStopped } from "../room/room.ts";
import { Journal, segmentStarting } from "./journal.ts";

export function newSimulation(rules: Rules, { id, key, options: given, firstTick = 0 }: MatchInit): Simulation {
  const type = rules.game.layout.options;
  const options = naming("options", "bad_options", () =>
    pack(type, overlay(type, unpack(type, type.initial) as Plain, given ?? {}), STRICT),
  );
  return new Simulation(rules, { id, key, options }, initialState(rules, firstTick));
}

/** Recovery reads the last state and runs no old input through new code. `migrated` means that it must be stored. */
export function openStored(
  rules: Rules,
  rows: ReadonlyMap<string, Uint8Array>,
  nowMs: number,
): { simulation: Simulation; room: Room; journal: Journal; migrated: boolean } {
  const last = joinRows(rows).at(-1) ?? fail("cannot_open", "The match has no stored rows.");
  const stored = decodeStored(last.bytes);
  const { segment } = stored;
  const room = stored.room as Room;
  const unchanged = wasWrittenBy(segment.definition, rules);
  const clockRuns = segment.state.started && !isClockStopped(room);
  const idleMs = clockRuns ? Math.max(0, Math.round(nowMs - room.clockAtMs)) : 0;
  const simulation = unchanged
    ? new Simulation(rules, segment.constants, segment.state)
    : openChanged(rules, segment, idleMs);
  if (unchanged || room.ended)
    return { simulation, room, journal: new Journal(segment, last.segment, last.rowCount), migrated: false };

  // A segment has one definition, so that a replay can give each to the rules that recorded it.
  room.replayBytes += last.bytes.length;
  for (const seat of room.seats) seat.unrevealed = {};
  return {
    simulation,
    room,
    journal: new Journal(segmentStarting(simulation, simulation.state), last.segment + 1, 0),
    migrated: true,
  };
}
