// Checks a replay's values against its rules' types, so that no code runs on an impossible one.
import { type FieldType, PAGE_BYTES, type Packed, isList } from "../codec/field-type.ts";
import { requireSound } from "../formats/check-replay.ts";
import type { Rules } from "../game/rules.ts";
import type { TableLayout } from "../schema/layout.ts";
import type { Constants, State, TickRecord } from "../simulation/state.ts";
import { FIRST_CELL, ID, OWNER_CELL, type Row } from "../world/frame.ts";
import { hasTeleported, withoutTeleports } from "../world/teleports.ts";

export function fits(type: FieldType | undefined, value: Packed | undefined): boolean {
  if (!type) return false;
  const { kind, low, high, children } = type;
  if (kind === "optional") return value === null || fits(children[0], value);
  if (kind === "string") return typeof value === "string";
  if (kind === "float") return typeof value === "number";
  if (typeof type.initial === "number")
    return Number.isInteger(value) && (value as number) >= low && (value as number) <= high;
  if (!Array.isArray(value)) return false;
  const parts = value as readonly Packed[];
  if (kind === "bytes") {
    const isPage = (page: Packed, index: number): boolean =>
      fits(children[0], page) && (page as []).length >= (index < parts.length - 1 ? PAGE_BYTES : 1);
    return parts.every(isPage) && parts.reduce((sum: number, page) => sum + (page as []).length, 0) <= high;
  }
  if (isList(kind)) return parts.length <= high && parts.every((part) => fits(children[0], part));
  if (kind === "quat" && !parts.some(Boolean)) return false;
  return parts.length === children.length && parts.every((part, index) => fits(children[index], part));
}

function isRowOf({ columns }: TableLayout, row: Row): boolean {
  if (!Array.isArray(row) || withoutTeleports(row).length !== FIRST_CELL + columns.length) return false;
  if (hasTeleported(row) && !Number.isSafeInteger(row.at(-2))) return false;
  const hasIdentity = Number.isSafeInteger(row[ID]) && Number.isSafeInteger(row[OWNER_CELL]);
  return hasIdentity && columns.every(({ type }, index) => fits(type, row[FIRST_CELL + index]));
}

export function checkOptions({ game }: Rules, { options }: Constants): void {
  requireSound(fits(game.layout.options, options), "An option");
}

export function checkStateValues({ game: { layout, definition }, secret }: Rules, state: State): State {
  const { frame, timers, inputs, rounds, tick } = state;
  const hasTables = frame.length === layout.tables.length && frame[0]!.length === 1;
  const areRowsSound = (table: TableLayout, index: number): boolean =>
    frame[index]!.every((row, place, rows) => isRowOf(table, row) && (place === 0 || row[ID] > rows[place - 1]![ID]));
  const isSound =
    hasTables &&
    (!state.engine || (state.engine.bytes instanceof Uint8Array && definition.engine?.save !== undefined)) &&
    layout.tables.every(areRowsSound) &&
    isRowOf(secret, state.secret) &&
    timers.every(([, index, payload]) => fits(layout.timers[index]?.type, payload)) &&
    inputs.every((values) => values === null || fits(layout.input, values)) &&
    rounds.every(({ command, reveals }) => {
      const { kit, type } = layout.commands[command] ?? {};
      return kit && reveals.every(([, , payload]) => fits(type, payload));
    });
  requireSound(isSound, `The state of tick ${tick}`);
  return state;
}

export function checkRecordValues({ game: { layout } }: Rules, { commands = [], inputs = [] }: TickRecord): void {
  const isSound =
    commands.every(([seat, index, payload]) => {
      const { kit, wire } = layout.commands[index] ?? {};
      return (seat >= 0 || kit) && fits(wire, payload);
    }) && inputs.every(([, values]) => values === null || fits(layout.input, values));
  requireSound(isSound, "A tick's record");
}
