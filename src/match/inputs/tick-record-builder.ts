import { type Packed, same } from "../../core/codec/field-type.ts";
import { EdgetickError } from "../../core/errors.ts";
import type { RosterEntry } from "../../core/game/context.ts";
import type { NumberedCommand } from "../../core/protocol/messages.ts";
import { STRICT, packAt, unpack } from "../../core/schema/pack.ts";
import { MAX_REASON_LENGTH } from "../../core/simulation/ranks.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import {
  type RecordedCommand,
  type RecordedInput,
  type RecordedRewind,
  type TickRecord,
  VIEW_STEPS,
  entryOf,
} from "../../core/simulation/state.ts";
import type { ConnectionRegistry } from "../connections/connection-registry.ts";
import { type RoomCommand, runRoomCommand } from "../room/room-commands.ts";
import type { Room } from "../room/room.ts";
import type { Seat } from "../room/seat.ts";
import type { Seating } from "../room/seating.ts";
import type { Bots } from "./bots.ts";

/** After this much silence a seat's input goes neutral, so that nobody runs on into a wall. */
const NEUTRAL_AFTER_MS = 1000;
/** Longer than a reload or a restart takes, so that those bring in no bot and add no turn to a turn-based match. */
export const BRIEF_ABSENCE_MS = 3000;
/** The rest wait for the next tick, so that one seat cannot make a tick slow. */
const MAX_COMMANDS_A_SEAT_A_TICK = 32;

/** A record that has not run yet. */
export interface PendingTick {
  readonly record: TickRecord;
  /** For each command of the record, its sender and number. Null for a bot's. */
  readonly senders: readonly (readonly [seat: Seat, number: number] | null)[];
}

/** What a record takes in, besides roster changes and the players' commands. */
export interface RecordSources {
  readonly inputs: boolean;
  readonly bots: boolean;
}

function isLongAway({ awaySinceMs }: Seat, nowMs: number): boolean {
  return awaySinceMs !== null && nowMs >= awaySinceMs + BRIEF_ABSENCE_MS;
}

/** Builds the next tick's record from all that has come from outside: roster changes, commands, inputs and bots' moves. */
export class TickRecordBuilder {
  readonly #simulation: Simulation;
  readonly #room: Room;
  readonly #seating: Seating;
  readonly #connections: ConnectionRegistry;
  readonly #bots: Bots;

  constructor(simulation: Simulation, room: Room, seating: Seating, connections: ConnectionRegistry, bots: Bots) {
    this.#simulation = simulation;
    this.#room = room;
    this.#seating = seating;
    this.#connections = connections;
    this.#bots = bots;
  }

  get hasCommands(): boolean {
    return this.#room.seats.some(({ commands }) => commands.next);
  }

  /** Whether a command or a departure has yet to reach the rules. */
  hasUnrecorded(nowMs: number): boolean {
    const isLeaving = this.#room.seats.some(({ presence }) => presence === "leaving");
    return isLeaving || this.hasCommands || this.#rosterChanges(nowMs).leaves.length > 0;
  }

  /** Settles the commands at the head of each queue that need no tick: it runs room commands, and refuses invalid ones. */
  settleCommandsWithoutTick(): void {
    const { commands: layouts } = this.#simulation.rules.game.layout;
    for (const seat of this.#room.seats) {
      const { commands } = seat;
      for (let command = commands.next; command && this.#room.holds(seat); command = commands.next) {
        let refusal: [code: string, reason: string] | null = null;
        try {
          const payload = this.#validate(command);
          if (command.index < layouts.length - 1) break;
          const roomCommand = unpack(layouts[command.index]!.type, payload) as RoomCommand;
          runRoomCommand(this.#room, this.#seating, seat, roomCommand);
        } catch (error) {
          if (!(error instanceof EdgetickError)) throw error;
          refusal = [error.code, error.message.slice(0, MAX_REASON_LENGTH)];
        }
        commands.take();
        commands.settle(command.number, refusal);
      }
    }
  }

  build(elapsed: number, nowMs: number, sources: RecordSources): PendingTick {
    const { state, rules, history } = this.#simulation;
    const neutral = rules.game.layout.input.initial;
    const tick = state.tick + 1;
    // A client sends only on its ticks or turns, which in a very slow game are far apart.
    const neutralAfterMs = Math.max(NEUTRAL_AFTER_MS, 2000 / rules.game.sendRate);
    const { leaves, roster } = this.#rosterChanges(nowMs);
    const commands: RecordedCommand[] = [];
    const senders: PendingTick["senders"][number][] = [];
    const inputs: RecordedInput[] = [];
    const rewinds: RecordedRewind[] = [];
    const addBotCommands = (added: readonly RecordedCommand[]): void => {
      for (const command of added) {
        commands.push(command);
        senders.push(null);
      }
    };

    for (const seat of this.#room.seatsInOrder) {
      if (!seat.hasArrived) continue;
      if (seat.commands.next) this.#takeCommands(seat, commands, senders);
      if (state.rounds.length > 0) addBotCommands(this.#bots.reveals(seat));
      let values = neutral;
      let presses = 0;
      let lateTicks = 0;
      const connection = this.#connections.of(seat);
      if (sources.bots && seat.isInRoster && this.#isBotDriven(seat, nowMs)) {
        const move = this.#bots.play(seat);
        ({ values, presses } = move);
        addBotCommands(move.commands);
      } else if (sources.inputs && connection) {
        const input = connection.inputs.take(tick);
        if (nowMs - connection.heardAtMs <= neutralAfterMs) values = input.values;
        presses = input.presses;
        lateTicks = tick - input.origin;
        const backTicks = Math.min(history.reachTicks, lateTicks + (input.viewLag ?? connection.inputs.viewLag));
        rewinds.push([seat.number, Math.floor(backTicks * VIEW_STEPS)]);
      }
      const changed = !same(values, (seat.isInRoster ? state.inputs[seat.number] : null) ?? neutral);
      if (sources.inputs && (changed || presses))
        inputs.push([seat.number, changed ? values : null, presses, lateTicks]);
    }
    const start = !state.started && this.#seating.shouldStart;
    return { record: { elapsed, leaves, roster, start, commands, inputs, rewinds }, senders };
  }

  /** Tells the seats that a record has run, and what became of their commands. */
  settle({ record, senders }: PendingTick, refusals: readonly (string | null)[]): void {
    if (record.roster?.length) for (const seat of this.#room.seats) if (seat.hasArrived) seat.enterRoster();
    senders.forEach((sender, index) => {
      const reason = refusals[index] ?? null;
      sender?.[0].commands.settle(sender[1], reason === null ? null : ["refused", reason]);
    });
  }

  /** How the seats differ from the roster that the rules last saw. It is derived, so a restart cannot lose a change. */
  #rosterChanges(nowMs: number): { leaves: number[]; roster: RosterEntry[] } {
    const known = this.#simulation.state.roster;
    const { seats, policy } = this.#room;
    const roster: RosterEntry[] = [];
    let staying = 0;
    for (const seat of seats) {
      const entry = seat.isInRoster ? entryOf(known, seat.number) : undefined;
      const bot = this.#isBotDriven(seat, nowMs);
      const connected =
        seat.isConnected || (policy.isAsynchronous && entry?.connected === true && !isLongAway(seat, nowMs));
      if (entry) staying++;
      if (!seat.hasArrived || (entry?.bot === bot && entry.connected === connected)) continue;
      roster.push({ seat: seat.number, name: seat.name, team: seat.team, bot, connected });
    }
    if (staying === known.length) return { leaves: [], roster };
    const leaves = known.map(({ seat }) => seat).filter((number) => !this.#room.seatNumbered(number)?.isInRoster);
    return { leaves, roster };
  }

  #isBotDriven(seat: Seat, nowMs: number): boolean {
    return seat.isBot || (this.#room.policy.botsTakeOver && this.#simulation.state.started && isLongAway(seat, nowMs));
  }

  /** The wire can carry a value that is out of range, so the server checks a command as its client should have. */
  #validate({ index, payload }: NumberedCommand): Packed {
    const { name, wire } = this.#simulation.rules.game.layout.commands[index]!;
    return packAt(wire, unpack(wire, payload), STRICT, name, "bad_command");
  }

  /** It stops at a command for `settleCommandsWithoutTick`, so that a seat's commands keep their order. */
  #takeCommands(seat: Seat, commands: RecordedCommand[], senders: PendingTick["senders"][number][]): void {
    const roomCommand = this.#simulation.rules.game.layout.commands.length - 1;
    for (let taken = 0; taken < MAX_COMMANDS_A_SEAT_A_TICK; taken++) {
      const command = seat.commands.next;
      if (!command || command.index === roomCommand) return;
      try {
        commands.push([seat.number, command.index, this.#validate(command)]);
      } catch {
        return;
      }
      senders.push([seat, command.number]);
      seat.commands.take();
    }
  }
}
