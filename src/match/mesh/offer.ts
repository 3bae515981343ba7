// A mesh player's checkpoint, checked and kept until the anchor has the others' to compare it with.
import { BitWriter, malformed } from "../../core/codec/bits.ts";
import type { Packed } from "../../core/codec/field-type.ts";
import type { Game } from "../../core/game/game.ts";
import type { NumberedCommand } from "../../core/protocol/messages.ts";
import { writeRecord } from "../../core/protocol/record-codec.ts";
import { INPUT, STRICT, packAt, unpack } from "../../core/schema/pack.ts";
import { type State, type TickRecord, entryOf } from "../../core/simulation/state.ts";
import { NO_SEAT } from "../../core/simulation/stepper.ts";
import type { Checkpoint, Progress } from "../carry/checkpoint.ts";

/** Its records stay encoded, since eight decoded checkpoints could fill the object's memory. */
export interface Offer {
  readonly afterTick: number;
  readonly records: readonly Uint8Array[];
  /** The short hash of the state after the last record, if there is one. */
  readonly hash: number | undefined;
  readonly participants: readonly Progress[];
  readonly parting: readonly NumberedCommand[];
}

/** Keeps what a mesh can have put in a record. Its roster is fixed for a term, but for who is connected or a bot. */
function checkedRecord({ layout }: Game, known: State["roster"], record: TickRecord): TickRecord {
  const { elapsed, leaves, roster, commands, inputs, rewinds, host } = record;
  const seats = [...(inputs ?? []), ...(rewinds ?? []), ...(commands ?? []).filter(([seat]) => seat !== NO_SEAT)];
  if (elapsed !== 1 || leaves || !seats.every(([seat]) => entryOf(known, seat)))
    malformed("A record holds what no mesh may record.");
  const checkInput = (values: Packed): Packed =>
    values && packAt(layout.input, unpack(layout.input, values), INPUT, "input", "bad_message");
  return {
    elapsed,
    roster: roster?.map(({ seat, bot, connected }) => ({
      ...(entryOf(known, seat) ?? malformed("A mesh's record seats a new player.")),
      bot,
      connected,
    })),
    commands: commands?.map(([seat, index, payload]) => {
      const { name, wire } = layout.commands[index]!;
      if (index === layout.commands.length - 1) malformed("A record holds a command of the room.");
      return [seat, index, packAt(wire, unpack(wire, payload), STRICT, name, "bad_message")];
    }),
    inputs: inputs?.map(([seat, values, presses, lateTicks]) => [seat, checkInput(values), presses, lateTicks]),
    rewinds,
    host,
  };
}

/** Throws `"bad_message"`. The record of `finish` is left out, because the anchor ends the match by itself. */
export function offerOf(game: Game, { roster }: State, { afterTick, records, room, parting = [] }: Checkpoint): Offer {
  const played = records.at(-1)?.[0].finish ? records.slice(0, -1) : records;
  const encoded = played.map(([record]) => {
    const out = new BitWriter();
    writeRecord(out, checkedRecord(game, roster, record));
    return out.finish();
  });
  const { participants } = room ?? malformed("A checkpoint for the anchor needs its seats.");
  // Another player's refusals count against their limit of waiting commands.
  const areSound = ({ lastCommand, refusals }: Progress): boolean =>
    refusals.every(([number], at) => number <= lastCommand && number > (refusals[at - 1]?.[0] ?? 0));
  if (!participants.every(areSound)) malformed("A checkpoint refuses a command that has not run.");
  return { afterTick, records: encoded, hash: played.at(-1)?.[1], participants, parting };
}

export function endOf({ afterTick, records }: Offer): number {
  return afterTick + records.length;
}

/** The same offer without the records up to that tick. */
export function after(offer: Offer, tick: number): Offer {
  return { ...offer, afterTick: tick, records: offer.records.slice(tick - offer.afterTick) };
}
