// Describes a lockstep tick's events and spawns as GameEffects, so that each is recognised when rollback repeats it.
import type { Packed } from "../../codec/field-type.ts";
import type { Game } from "../../game/game.ts";
import type { TickOutcome } from "../../simulation/tick-outcome.ts";
import { type State, entryOf } from "../../simulation/state.ts";
import { type Emitted, addresses } from "../../simulation/stepper.ts";
import { ID, OWNER_CELL, placeFor } from "../../world/frame.ts";
import type { GameEffect } from "../replica.ts";

/**
 * Two events count as the same if one seat caused both and their discrete fields are equal.
 * Smooth and nested ones may differ.
 */
export function gameEffectOf(
  { layout }: Game,
  tick: number,
  { index, payload, cause }: Omit<Emitted, "audience">,
): GameEffect {
  const fields = layout.events[index]!.type.children;
  const names = (payload as Packed[]).filter((_, at) => !fields[at]!.isSmooth && fields[at]!.children.length === 0);
  return { kind: index, tick, origin: cause.origin, value: payload, source: JSON.stringify([cause.seat, names]) };
}

/** The events whose audience includes this seat. */
export function eventsOf(game: Game, seat: number, { tick, roster }: State, { events }: TickOutcome): GameEffect[] {
  const player = entryOf(roster, seat);
  return events.filter(({ audience }) => addresses(audience, player)).map((event) => gameEffectOf(game, tick, event));
}

/** The entities that a tick added. Their ids can change when it is run again, if another's spawn comes first. */
export function spawnsOf(before: State, { tick, frame }: State, { births }: TickOutcome): GameEffect[] {
  return frame.flatMap((rows, table) =>
    rows.slice(placeFor(rows, before.nextId)).map((row) => {
      const origin = births.find(({ id }) => id === row[ID])?.cause.origin ?? tick;
      return { kind: -table, tick, origin, value: row[ID], source: String(row[OWNER_CELL]) };
    }),
  );
}
