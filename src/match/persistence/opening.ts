// The two ways that a match comes into memory: new, or from its rows.
import { fail } from "../../core/errors.ts";
import { wasWrittenBy } from "../../core/formats/definition.ts";
import { openChanged } from "../../core/formats/migrate.ts";
import { joinRows } from "../../core/formats/rows.ts";
import { decodeStored } from "../../core/formats/segment.ts";
import type { StoredRoom } from "../../core/formats/stored-room.ts";
import type { Rules } from "../../core/game/rules.ts";
import { type Plain, STRICT, naming, overlay, pack, unpack } from "../../core/schema/pack.ts";
import { Simulation } from "../../core/simulation/simulation.ts";
import { initialState } from "../../core/simulation/state.ts";
import { TurnClock } from "../pacing/turn-clock.ts";
import type { MatchInit } from "../ports.ts";
import { Journal, segmentStarting } from "./journal.ts";

export function newSimulation(rules: Rules, { id, key, options: given, firstTick = 0 }: MatchInit): Simulation {
  const type = rules.game.layout.options;
  const options = naming("options", "bad_options", () =>
    pack(type, overlay(type, unpack(type, type.initial) as Plain, given ?? {}), STRICT),
  );
  return new Simulation(rules, { id, key, options }, initialState(rules, firstTick));
}

export interface OpenedMatch {
  readonly simulation: Simulation;
  readonly room: StoredRoom;
  readonly journal: Journal;
  /** Whether a changed definition has made a new state, which must be stored. */
  readonly migrated: boolean;
}

/** Opens a match from the rows of its last segment. It reads the last state, and runs no old input through new code. */
export function openStored(rules: Rules, rows: ReadonlyMap<string, Uint8Array>, nowMs: number): OpenedMatch {
  const last = joinRows(rows).at(-1) ?? fail("cannot_open", "The match has no stored rows.");
  const { segment, room } = decodeStored(last.bytes);
  const unchanged = wasWrittenBy(segment.definition, rules);
  const idleMs = segment.state.started ? new TurnClock(room).elapsedMs(nowMs) : 0;
  const simulation = unchanged
    ? new Simulation(rules, segment.constants, segment.state)
    : openChanged(rules, segment, idleMs);
  if (unchanged || room.ended) {
    const journal = new Journal(segment, last.segment, last.rowCount, room.replayBytes);
    return { simulation, room, journal, migrated: false };
  }

  // A segment has one definition, so that a replay can give each segment to the rules that recorded it.
  const next = segmentStarting(simulation, simulation.state);
  const journal = new Journal(next, last.segment + 1, 0, room.replayBytes + last.bytes.length);
  const seats = room.seats.map((seat) => ({ ...seat, unrevealed: {} }));
  return { simulation, room: { ...room, seats }, journal, migrated: true };
}
