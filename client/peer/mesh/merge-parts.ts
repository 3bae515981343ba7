// Turns every player's part of a tick into the tick's record. It reads no clock, so all members get the same record.
import { same } from "../../../src/core/codec/field-type.ts";
import { MAX_PENDING_COMMANDS } from "../../../src/core/protocol/messages.ts";
import type { Envelope } from "../../../src/core/simulation/sealed/round.ts";
import type { RecordedCommand, RecordedInput, RecordedRewind } from "../../../src/core/simulation/state.ts";
import { VIEW_STEPS } from "../../../src/core/simulation/state.ts";
import type { Sender } from "../../../src/match/inputs/command-intake.ts";
import { restingInput } from "../../../src/match/inputs/resting-input.ts";
import type { PendingTick } from "../../../src/match/inputs/tick-record-builder.ts";
import type { PacingContext } from "../../../src/match/pacing/pacing.ts";
import type { LineUp } from "./line-up.ts";
import { type Move, UNNUMBERED, decodePart } from "./part-codec.ts";

type Context = Pick<PacingContext, "simulation" | "room">;

/** Each seat's move. `parts` are in the order of the players. */
export function movesOf({ room }: Context, lineUp: LineUp, parts: readonly Uint8Array[]): Map<number, Move> {
  return new Map(
    lineUp.players.flatMap(({ seats }, place) =>
      decodePart(room.game.layout, parts[place]!, seats.length).map((move, index) => [seats[index]!, move] as const),
    ),
  );
}

export function mergeMoves(
  { simulation, room }: Context,
  lineUp: LineUp,
  moves: ReadonlyMap<number, Move>,
): PendingTick {
  const { state, history } = simulation;
  const { layout } = room.game;
  const commands: RecordedCommand[] = [];
  const senders: (Sender | null)[] = [];
  const inputs: RecordedInput[] = [];
  const rewinds: RecordedRewind[] = [];
  for (const { seat: number } of state.roster) {
    const seat = room.seatNumbered(number)!;
    const move = moves.get(number)!;
    const [hasMember, isBot] = [lineUp.hasMember(number), lineUp.isBotAt(number, state.tick + 1)];
    let { lastRun } = seat.commands;
    for (const { number: serial, index, payload } of move.commands) {
      const isNext = hasMember && serial > lastRun;
      // A bot that stood in for a player reveals its move, even once the player is back.
      const isReveal = layout.commands[index]!.kit !== undefined && (payload as Envelope)[2] !== null;
      if (!isNext && !(serial === UNNUMBERED && (isBot || isReveal))) continue;
      commands.push([number, index, payload]);
      senders.push(isNext ? [seat, (lastRun = serial)] : null);
    }
    const held = state.inputs[number] ?? layout.input.initial;
    const values = hasMember || isBot ? (move.values ?? held) : restingInput(room.game, held);
    const presses = hasMember || isBot ? move.presses : 0;
    const isChanged = !same(values, held);
    if (isChanged || presses) inputs.push([number, isChanged ? values : null, presses, move.lateTicks]);
    if (hasMember) rewinds.push([number, Math.min(move.rewind, Math.floor(history.reachTicks * VIEW_STEPS))]);
  }
  return { record: { elapsed: 1, roster: lineUp.rosterChanges(state), commands, inputs, rewinds }, senders };
}

/** Drops the refusals that their players have heard, or that are older than any command which can still be waiting. */
export function forgetHeardRefusals({ room }: Context, moves: ReadonlyMap<number, Move>): void {
  for (const [number, { commands, answered }] of moves) {
    const inbox = commands.length > 0 ? room.seatNumbered(number)?.commands : undefined;
    inbox?.forgetRefusalsUpTo(Math.max(answered, inbox.lastRun - MAX_PENDING_COMMANDS));
  }
}
