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
import { type RoomCommand, act } from "../room/room-commands.ts";
import { type Room, type Seat, isConnected, isPerson } from "../room/room.ts";
import type { Seating } from "../room/seating.ts";
import type { Bots } from "./bots.ts";

/** After this much silence a seat's input goes neutral, so that nobody runs on into a wall. */
const NEUTRAL_AFTER_MS = 1000;
/** Longer than a reload or a restart takes: those bring in no bot, and add no turn to a turn-based match. */
export const BRIEF_ABSENCE_MS = 3000;
/** The rest wait for the next tick, so that one seat cannot make a tick slow. */
const MAX_COMMANDS_A_SEAT_A_TICK = 32;

function isLongAway({ awaySinceMs }: Seat, nowMs: number): boolean {
  return awaySinceMs !== null && nowMs >= awaySinceMs + BRIEF_ABSENCE_MS;
}

export interface Gathered {
  readonly record: TickRecord;
  /** For each command of the record, its sender and number; null for a bot's. */
  readonly senders: (readonly [seat: Seat, number: number] | null)[];
}

/** Gathers what has come from outside into the next tick's record. */
export class TickRecordBuilder {
  readonly #simulation: Simulation;
  readonly #room: Room;
  readonly #seating: Seating;
  readonly #gate: ConnectionRegistry;
  readonly #bots: Bots;

  constructor(simulation: Simulation, room: Room, seating: Seating, gate: ConnectionRegistry, bots: Bots) {
    this.#simulation = simulation;
    this.#room = room;
    this.#seating = seating;
    this.#gate = gate;
    this.#bots = bots;
  }

  get hasCommands(): boolean {
    for (const member of this.#gate.members) if (member.commands.length > 0) return true;
    return false;
  }

  /** Whether the rules have yet to hear of a command or a departure. The last player's count too. */
  hasNews(nowMs: number): boolean {
    const isLeaving = [...this.#gate.members].some(({ leaving }) => leaving);
    return isLeaving || this.hasCommands || this.rosterChanges(nowMs).leaves.length > 0;
  }

  /** How the seats differ from the roster that the rules last saw. Deriving it means that a restart loses nothing. */
  rosterChanges(nowMs: number): { leaves: number[]; roster: RosterEntry[] } {
    const known = this.#simulation.state.roster;
    const { seats } = this.#room;
    const turns = this.#simulation.rules.game.mode === "turns";
    const roster: RosterEntry[] = [];
    let staying = 0;
    for (const seat of seats) {
      const entry = seat.joined ? entryOf(known, seat.seat) : undefined;
      const bot = this.#isBotDriven(seat, nowMs);
      const connected = isConnected(seat) || (turns && entry?.connected === true && !isLongAway(seat, nowMs));
      if (entry) staying++;
      if (!seat.arrived || (entry?.bot === bot && entry.connected === connected)) continue;
      roster.push({ seat: seat.seat, name: seat.name, team: seat.team, bot, connected });
    }
    if (staying === known.length) return { leaves: [], roster };
    const leaves = known
      .map(({ seat }) => seat)
      .filter((seat) => !seats.some((one) => one.joined && one.seat === seat));
    return { leaves, roster };
  }

  /** Runs the room's own commands, and refuses invalid ones, where they are next in a seat's queue. */
  settleUnrecordedCommands(): void {
    const { game } = this.#simulation.rules;
    for (const { seat, commands } of this.#gate.members) {
      while (seat && commands.length > 0 && this.#room.seats.includes(seat)) {
        const command = commands[0]!;
        try {
          const payload = this.#validate(command);
          if (command.index < game.layout.commands.length - 1) break;
          act(
            game,
            this.#room,
            this.#seating,
            seat,
            unpack(game.layout.commands[command.index]!.type, payload) as RoomCommand,
          );
        } catch (error) {
          if (!(error instanceof EdgetickError)) throw error;
          seat.refusals.push([command.number, error.code, error.message.slice(0, MAX_REASON_LENGTH)]);
        }
        seat.lastCommand = commands.shift()!.number;
      }
    }
  }

  /** `playing` says whether inputs apply, and `botsThink` whether bots get a move. */
  gather(elapsed: number, nowMs: number, playing: boolean, botsThink: boolean): Gathered {
    const { state, rules, history } = this.#simulation;
    const neutral = rules.game.layout.input.initial;
    const tick = state.tick + 1;
    // A client speaks only on its ticks or turns, which in a very slow game are that far apart.
    const neutralAfterMs = Math.max(NEUTRAL_AFTER_MS, 2000 / rules.game.sendRate);
    const { leaves, roster } = this.rosterChanges(nowMs);
    const commands: RecordedCommand[] = [];
    const senders: Gathered["senders"] = [];
    const inputs: RecordedInput[] = [];
    const rewinds: RecordedRewind[] = [];

    for (const seat of this.#room.seats.filter(({ arrived }) => arrived).sort((a, b) => a.seat - b.seat)) {
      const member = this.#gate.member(seat.token);
      for (const [number, command] of this.#takeCommands(seat, member?.commands ?? [])) {
        commands.push(command);
        senders.push([seat, number]);
      }
      for (const reveal of this.#bots.reveals(seat)) {
        commands.push(reveal);
        senders.push(null);
      }
      let values = neutral;
      let presses = 0;
      let lateTicks = 0;
      const connection = member?.connection;
      if (botsThink && seat.joined && this.#isBotDriven(seat, nowMs)) {
        const move = this.#bots.play(seat);
        ({ values, presses } = move);
        commands.push(...move.commands);
        senders.push(...move.commands.map(() => null));
      } else if (playing && connection) {
        const input = connection.inputs.take(tick);
        if (nowMs - connection.heardAtMs <= neutralAfterMs) values = input.values;
        presses = input.presses;
        lateTicks = tick - input.origin;
        const backTicks = Math.min(history.reachTicks, lateTicks + (input.viewLag ?? connection.viewLag));
        rewinds.push([seat.seat, Math.floor(backTicks * VIEW_STEPS)]);
      }
      const changed = !same(values, (seat.joined ? state.inputs[seat.seat] : null) ?? neutral);
      if (playing && (changed || presses)) inputs.push([seat.seat, changed ? values : null, presses, lateTicks]);
    }
    const start = !state.started && this.#seating.shouldStart;
    return { record: { elapsed, leaves, roster, start, commands, inputs, rewinds }, senders };
  }

  /** Notes that a record has been applied, and what became of its commands. */
  applied({ record, senders }: Gathered, refusals: readonly (string | null)[]): void {
    if (record.roster?.length) for (const seat of this.#room.seats) seat.joined = seat.arrived;
    senders.forEach((sender, index) => {
      if (!sender) return;
      const [seat, number] = sender;
      const refusal = refusals[index] ?? null;
      seat.lastCommand = number;
      if (refusal !== null) seat.refusals.push([number, "refused", refusal]);
    });
  }

  #isBotDriven(seat: Seat, nowMs: number): boolean {
    const { game, hooks } = this.#simulation.rules;
    const takesOver =
      hooks.bot !== undefined && this.#seating.started && (hooks.bots?.takeOver ?? game.mode !== "turns");
    return !isPerson(seat) || (takesOver && isLongAway(seat, nowMs));
  }

  /** The wire can carry a value that is out of range, so it is checked as the client should have checked it. */
  #validate({ index, payload }: NumberedCommand): Packed {
    const { name, wire } = this.#simulation.rules.game.layout.commands[index]!;
    return packAt(wire, unpack(wire, payload), STRICT, name, "bad_command");
  }

  /** Stops at one that `settleUnrecordedCommands` must deal with, so that a seat's commands keep their order. */
  #takeCommands(seat: Seat, queue: NumberedCommand[]): [number, RecordedCommand][] {
    const roomCommand = this.#simulation.rules.game.layout.commands.length - 1;
    const taken: [number, RecordedCommand][] = [];
    while (queue.length > 0 && queue[0]!.index !== roomCommand && taken.length < MAX_COMMANDS_A_SEAT_A_TICK) {
      try {
        taken.push([queue[0]!.number, [seat.seat, queue[0]!.index, this.#validate(queue[0]!)]]);
      } catch {
        break;
      }
      queue.shift();
    }
    return taken;
  }
}
