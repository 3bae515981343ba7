// The two ways that a match comes into memory: new, or from its rows.
import type { Packed } from "../../core/codec/field-type.ts";
import { fail } from "../../core/errors.ts";
import { wasWrittenBy } from "../../core/formats/definition.ts";
import { openChanged } from "../../core/formats/migrate.ts";
import { SEGMENT_PREFIX, joinRows, lastSegmentOf } from "../../core/formats/rows.ts";
import { decodeKeyframe, readEntry, readKeyframe, segmentIn } from "../../core/formats/stored-match.ts";
import type { StoredRoom } from "../../core/formats/stored-room.ts";
import type { Rules } from "../../core/game/rules.ts";
import { type Plain, STRICT, naming, overlay, pack, unpack } from "../../core/schema/pack.ts";
import { Simulation } from "../../core/simulation/simulation.ts";
import { initialState } from "../../core/simulation/state.ts";
import { TurnClock } from "../pacing/turn-clock.ts";
import type { MatchInit } from "../ports.ts";
import { Journal } from "./journal.ts";
import type { Keyframe } from "./keyframes.ts";
import { type Written, segmentStarting } from "./segment-writes.ts";

/** Throws `"bad_options"`. */
export function packOptions(rules: Rules, given: unknown): Packed {
  const type = rules.game.layout.options;
  return naming("options", "bad_options", () =>
    pack(type, overlay(type, unpack(type, type.initial) as Plain, given ?? {}), STRICT),
  );
}

export function newSimulation(rules: Rules, { id, key, options: given, firstTick = 0 }: MatchInit): Simulation {
  const options = packOptions(rules, given);
  return new Simulation(rules, { id, key, options }, initialState(rules, firstTick));
}

export interface OpenedMatch {
  readonly simulation: Simulation;
  readonly room: StoredRoom;
  readonly journal: Journal;
  /** Whether a changed definition has made a new state, which must be stored. */
  readonly migrated: boolean;
}

export function readLastSegment(rows: ReadonlyMap<string, Uint8Array>): { written: Written; room: StoredRoom } {
  const number = lastSegmentOf(rows.keys());
  if (number < 0) fail("cannot_open", "The match has no stored rows.");
  const bytes = joinRows(rows, SEGMENT_PREFIX, number);
  const entry = readEntry(bytes);
  let keyframe: Keyframe | null = null;
  if (entry.keyframe) {
    const { tree, storedBytes } = readKeyframe(rows, entry.keyframe.number);
    keyframe = { ...entry.keyframe, bulk: decodeKeyframe(tree), storedBytes, firstPatchBytes: 0 };
  }
  const stored = segmentIn(entry, keyframe?.bulk);
  // A chunk is a view of its row, which holds the state too and must not stay in memory.
  const segment = { ...stored, chunks: stored.chunks.map((chunk) => chunk.slice()) };
  const { room } = entry;
  const { replayBytes, stretches } = room;
  return { written: { segment, number, bytes: bytes.length, keyframe, replayBytes, stretches }, room };
}

/** Opens a match from its `recoveryRows`. It reads the last state, and runs no old input through new code. */
export function openStored(rules: Rules, rows: ReadonlyMap<string, Uint8Array>, nowMs: number): OpenedMatch {
  const { written, room } = readLastSegment(rows);
  const { segment } = written;
  const unchanged = wasWrittenBy(segment.definition, rules);
  const idleMs = segment.state.started ? new TurnClock(room).elapsedMs(nowMs) : 0;
  const simulation = unchanged
    ? new Simulation(rules, segment.constants, segment.state)
    : openChanged(rules, segment, idleMs);
  if (unchanged || room.ended) return { simulation, room, journal: new Journal(written, simulation), migrated: false };

  // A segment has one definition, so that a replay can give each segment to the rules that recorded it.
  const journal = new Journal(segmentStarting(simulation, simulation.state, written), simulation);
  const seats = room.seats.map((seat) => ({ ...seat, unrevealed: {} }));
  return { simulation, room: { ...room, seats }, journal, migrated: true };
}
