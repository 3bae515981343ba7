// Takes a forgotten player out of a segment's state. It goes by the stored definition, which an ended match may have outlived.
import type { FieldType, Packed } from "../../core/codec/field-type.ts";
import { loadType } from "../../core/formats/definition.ts";
import type { Segment } from "../../core/formats/segment.ts";
import type { StoredType } from "../../core/formats/stored-segment.ts";
import type { Result } from "../../core/game/context.ts";
import type { State } from "../../core/simulation/state.ts";
import { FIRST_CELL, type Row } from "../../core/world/frame.ts";
import { FORGOTTEN_NAME, type TextEraser, eraseInFields, eraseInPacked } from "./mentions.ts";

/** Who is being erased from one match. */
export interface Subject {
  readonly player: string;
  /** What stands for their id. */
  readonly alias: string;
  readonly names: readonly string[];
  readonly erase: TextEraser;
  /** Whether an entry of a roster or a result is theirs. */
  isTheirs(entry: { readonly seat: number; readonly name: string }): boolean;
}

/** A row has one cell for each field, with nested objects flattened. */
function cellTypesOf(type: FieldType): FieldType[] {
  return type.children.flatMap((child) => (child.kind === "struct" ? cellTypesOf(child) : [child]));
}

function eraseInRows(stored: StoredType, rows: readonly Row[], erase: TextEraser): Row[] {
  const types = cellTypesOf(loadType(stored));
  const eraseCell = (cell: Packed | undefined, index: number): Packed | undefined =>
    !types[index - FIRST_CELL] ? cell : eraseInPacked(types[index - FIRST_CELL]!, cell!, erase);
  return rows.map((row) => row.map(eraseCell) as unknown as Row);
}

function renamed<Entry extends { seat: number; name: string }>(entries: readonly Entry[], subject: Subject): Entry[] {
  return entries.map((entry) => (subject.isTheirs(entry) ? { ...entry, name: FORGOTTEN_NAME } : entry));
}

export function eraseInResult(result: Result, subject: Subject): Result {
  return { ...result, reason: subject.erase(result.reason), ranks: renamed(result.ranks, subject) };
}

/** A match that has ended needs none of its world's text, so it loses all of it, and with it whatever the player typed. */
export function eraseInSegment(segment: Segment, profileType: FieldType, subject: Subject, hasEnded: boolean): Segment {
  const { definition, constants, state, result } = segment;
  const erase: TextEraser = hasEnded ? () => "" : subject.erase;
  const seats = state.roster.filter((entry) => subject.isTheirs(entry)).map(({ seat }) => seat);
  const isKept = ([seat]: readonly [number, ...unknown[]]): boolean => !hasEnded && !seats.includes(seat);
  const erased: State = {
    ...state,
    frame: state.frame.map((rows, index) => eraseInRows(definition.tables[index]![1], rows, erase)),
    secret: eraseInRows(definition.secret, [state.secret], erase)[0]!,
    timers: state.timers.map(([due, index, payload]) => [
      due,
      index,
      eraseInPacked(loadType(definition.timers[index]![1]), payload, erase),
    ]),
    roster: renamed(state.roster, subject),
    inputs: state.inputs.map((values, seat) => (isKept([seat]) ? values : null)),
    rounds: hasEnded ? [] : state.rounds.map((round) => ({ ...round, reveals: round.reveals.filter(isKept) })),
    profiles: state.profiles
      ?.filter(isKept)
      .map(([seat, profile]) => [seat, eraseInFields(profileType, profile, erase)]),
    engine: hasEnded ? undefined : state.engine,
    result: state.result && eraseInResult(state.result, subject),
  };
  return {
    ...segment,
    constants: { ...constants, options: eraseInPacked(loadType(definition.options), constants.options, subject.erase) },
    state: erased,
    failure: null,
    result: result && eraseInResult(result, subject),
  };
}
