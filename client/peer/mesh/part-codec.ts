// A part: what one member contributes to one tick. docs/peer-protocol.md gives its bits.
import { BitReader, BitWriter, malformed } from "../../../src/core/codec/bits.ts";
import type { Packed } from "../../../src/core/codec/field-type.ts";
import { readValue, writeValue } from "../../../src/core/codec/value.ts";
import type { NumberedCommand } from "../../../src/core/protocol/messages.ts";
import type { Layout } from "../../../src/core/schema/layout.ts";
import { INPUT, STRICT, packAt, unpack } from "../../../src/core/schema/pack.ts";

/** Twice what a player's commands can come to in a tick, which leaves room for reveals and for an eager bot. */
const MAX_COMMANDS_A_MOVE = 64;
/** Far more than any game rewinds, or any press waits, and small enough to be harmless in a record. */
const MAX_LAG = 2 ** 16;
/** The number of a bot's command, which nobody is answered for. */
export const UNNUMBERED = 0;

/** What one seat does in a tick. A part has a move for each seat that its author speaks for, so it names no seat. */
export interface Move {
  /** Null when the held values have not changed. */
  readonly values: Packed;
  readonly presses: number;
  /** How long the press waited. */
  readonly lateTicks: number;
  /** How far back the player saw the others, in sixteenths of a tick. */
  readonly rewind: number;
  readonly commands: readonly NumberedCommand[];
  /** Sent with commands: the player has heard the answers up to this number, so the others may forget them. */
  readonly answered: number;
}

export const NO_MOVE: Move = { values: null, presses: 0, lateTicks: 0, rewind: 0, commands: [], answered: 0 };

export function encodePart(layout: Layout, moves: readonly Move[]): Uint8Array {
  const out = new BitWriter();
  for (const { values, presses, lateTicks, rewind, commands, answered } of moves) {
    if (out.flag(values)) writeValue(out, layout.input, values);
    for (const count of [presses, lateTicks, rewind]) out.unsigned(count);
    out.list(commands, ({ number, index, payload }) => {
      out.unsigned(number);
      out.unsigned(index);
      writeValue(out, layout.commands[index]!.wire, payload);
    });
    if (commands.length > 0) out.unsigned(answered);
  }
  return out.finish();
}

/** Throws `"bad_message"` for anything that the edge would not have put in a record. */
export function decodePart(layout: Layout, bytes: Uint8Array, seats: number): Move[] {
  const input = new BitReader(bytes);
  const readBelow = (limit: number, what: string): number => {
    const value = input.unsigned();
    return value < limit ? value : malformed(`A part has ${value} as ${what}, which must be under ${limit}.`);
  };
  const readCommand = (): NumberedCommand => {
    const number = input.unsigned();
    // The last command is the room's, which only the edge runs.
    const index = readBelow(layout.commands.length - 1, "a command");
    const { name, wire } = layout.commands[index]!;
    return { number, index, payload: packAt(wire, unpack(wire, readValue(input, wire)), STRICT, name, "bad_message") };
  };
  const moves = Array.from({ length: seats }, (): Move => {
    const given = input.flag() ? unpack(layout.input, readValue(input, layout.input)) : null;
    const values = given === null ? null : packAt(layout.input, given, INPUT, "input", "bad_message");
    const presses = readBelow(1 << layout.presses.length, "its presses");
    const [lateTicks, rewind] = [readBelow(MAX_LAG, "a delay"), readBelow(MAX_LAG, "a rewind")];
    const commands = input.list(readCommand, MAX_COMMANDS_A_MOVE);
    return { values, presses, lateTicks, rewind, commands, answered: commands.length > 0 ? input.unsigned() : 0 };
  });
  if (input.remainingBits >= 8) malformed("A part goes on past its end.");
  return moves;
}
