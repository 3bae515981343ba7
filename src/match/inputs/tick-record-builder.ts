import { type Packed, same } from "../../core/codec/field-type.ts";
import type { RosterEntry } from "../../core/game/context.ts";
import type { Game } from "../../core/game/game.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { TickOutcome } from "../../core/simulation/tick-outcome.ts";
import {
  type RecordedCommand,
  type RecordedInput,
  type RecordedProfile,
  type RecordedRewind,
  type TickRecord,
  VIEW_STEPS,
  entryOf,
} from "../../core/simulation/state.ts";
import type { BackendLink } from "../backend/backend-link.ts";
import type { ConnectionRegistry } from "../connections/connection-registry.ts";
import type { Room } from "../room/room.ts";
import type { Seat } from "../room/seat.ts";
import type { Seating } from "../room/seating.ts";
import type { Bots } from "./bots.ts";
import type { CommandIntake, Sender } from "./command-intake.ts";
import { type RecordBudget, inputCost } from "./record-budget.ts";
import { restingInput } from "./resting-input.ts";

/** After this much silence a seat's input goes neutral, so that nobody runs on into a wall. */
const NEUTRAL_AFTER_MS = 1000;
/** Longer than a reload or a restart takes, so that those bring in no bot and add no turn to a turn-based match. */
export const BRIEF_ABSENCE_MS = 3000;

/** A record that has not run yet. */
export interface PendingTick {
  readonly record: TickRecord;
  /** For each command of the record, its sender and number. Null for a bot's. */
  readonly senders: readonly (Sender | null)[];
  /** True if a mesh has run it already. It then has its own `host`, and the seats have been told what came of it. */
  readonly ranElsewhere?: boolean;
}

/** What a record takes in, besides roster changes. */
export interface RecordSources {
  /** The seats whose commands it takes. The default is all that may run on the clock. */
  readonly commandsOf?: readonly Seat[];
  readonly inputs: boolean;
  readonly bots: boolean;
}

export interface RecordContext {
  readonly simulation: Simulation;
  readonly room: Room;
  readonly seating: Seating;
  readonly connections: ConnectionRegistry;
  readonly bots: Bots;
  readonly intake: CommandIntake;
  readonly recordBudget: RecordBudget;
  readonly backend: BackendLink;
}

/** A client sends only on its ticks or turns, which in a very slow game are far apart. */
export function neutralAfterMsOf({ sendRate }: Game): number {
  return Math.max(NEUTRAL_AFTER_MS, 2000 / sendRate);
}

function isLongAway({ awaySinceMs }: Seat, nowMs: number): boolean {
  return awaySinceMs !== null && nowMs >= awaySinceMs + BRIEF_ABSENCE_MS;
}

/**
 * When a bot starts to play a dropped seat. `Infinity` if none will. A turn cannot be taken back, so in turns mode a
 * player whom a crash cut off has the whole time to return.
 */
export function takeOverAtMs({ policy, recovery }: Room, { awaySinceMs, token }: Seat): number {
  if (awaySinceMs === null || !policy.botsTakeOver) return Infinity;
  return Math.max(awaySinceMs + BRIEF_ABSENCE_MS, policy.isAsynchronous ? recovery.awaitsUntilMs(token) : -Infinity);
}

/** Builds the next tick's record from all that has come from outside: roster changes, commands, inputs and bots' moves. */
export class TickRecordBuilder {
  readonly #simulation: Simulation;
  readonly #room: Room;
  readonly #seating: Seating;
  readonly #connections: ConnectionRegistry;
  readonly #bots: Bots;
  readonly #intake: CommandIntake;
  readonly #recordBudget: RecordBudget;
  readonly #backend: BackendLink;

  constructor({ simulation, room, seating, connections, bots, intake, recordBudget, backend }: RecordContext) {
    this.#backend = backend;
    this.#simulation = simulation;
    this.#room = room;
    this.#seating = seating;
    this.#connections = connections;
    this.#bots = bots;
    this.#intake = intake;
    this.#recordBudget = recordBudget;
  }

  /** Whether a command or a departure has yet to reach the rules. One that waits for the backend may wait for days. */
  hasUnrecorded(nowMs: number): boolean {
    const isWaiting = this.#room.seats.some(
      (seat) => seat.presence === "leaving" || (seat.commands.next && !this.#backend.isBackedUp(seat)),
    );
    return isWaiting || this.#rosterChanges(nowMs).leaves.length > 0;
  }

  build(elapsed: number, nowMs: number, sources: RecordSources): PendingTick {
    const { state, rules, history } = this.#simulation;
    const neutral = rules.game.layout.input.initial;
    const tick = state.tick + 1;
    const neutralAfterMs = neutralAfterMsOf(rules.game);
    const { leaves, roster } = this.#rosterChanges(nowMs);
    const commands: RecordedCommand[] = [];
    const senders: (Sender | null)[] = [];
    const inputs: RecordedInput[] = [];
    const rewinds: RecordedRewind[] = [];
    const addCommand = (command: RecordedCommand, sender: Sender | null): void => {
      commands.push(command);
      senders.push(sender);
    };
    const addBotCommands = (added: readonly RecordedCommand[]): void => added.forEach((one) => addCommand(one, null));

    for (const seat of this.#room.seatsInOrder) {
      if (!seat.hasArrived) continue;
      if (seat.commands.next && (sources.commandsOf?.includes(seat) ?? this.#intake.mayRunOnClock(seat, nowMs)))
        this.#intake.take(seat, nowMs, addCommand);
      if (state.rounds.length > 0) addBotCommands(this.#bots.reveals(seat));
      const last = (seat.isInRoster ? state.inputs[seat.number] : null) ?? neutral;
      let values: Packed | undefined;
      let presses = 0;
      let lateTicks = 0;
      const connection = this.#connections.of(seat);
      if (sources.bots && seat.isInRoster && this.#isBotDriven(seat, nowMs)) {
        const move = this.#bots.play(seat);
        ({ values, presses } = move);
        addBotCommands(move.commands);
      } else if (this.#room.recovery.isInTransit(seat.token, nowMs)) values = state.inputs[seat.number] ?? neutral;
      else if (sources.inputs && connection) {
        const input = connection.inputs.take(tick);
        if (nowMs - connection.heardAtMs <= neutralAfterMs) values = input.values;
        presses = input.presses;
        lateTicks = tick - input.origin;
        const backTicks = Math.min(history.reachTicks, lateTicks + (input.viewLag ?? connection.inputs.viewLag));
        rewinds.push([seat.number, Math.floor(backTicks * VIEW_STEPS)]);
      }
      const isResting = values === undefined || values === neutral;
      values ??= restingInput(rules.game, last);
      const changed =
        !same(values, last) && (isResting || !connection || this.#mayRecord(seat, inputCost(values), nowMs));
      if (sources.inputs && (changed || presses))
        inputs.push([seat.number, changed ? values : null, presses, lateTicks]);
    }
    const start = !state.started && this.#seating.shouldStart(nowMs);
    const profiles = roster.length > 0 ? this.#newProfiles() : undefined;
    const record = { elapsed, leaves, roster, start, commands, inputs, rewinds, profiles };
    return { record: Object.assign(record, this.#backend.incoming()), senders };
  }

  /** Tells the seats that a record has run, and what became of their commands. */
  settle({ record, senders }: PendingTick, { refusals, commits }: TickOutcome, nowMs: number): void {
    // A waiting room's ticks, and every turn, are stored before they are shown in any case.
    const isOnClock = record.elapsed > 0 && !this.#room.policy.isAsynchronous;
    if (commits.length > 0 && isOnClock) this.#intake.commit(commits, senders, nowMs);
    if (record.roster?.length) for (const seat of this.#room.seats) if (seat.hasArrived) seat.enterRoster();
    senders.forEach((sender, index) => {
      if (sender) this.#intake.settle(sender, record.commands![index]!, refusals[index] ?? null, nowMs);
    });
    for (const [number, values] of record.inputs ?? []) {
      const seat = this.#room.seatNumbered(number);
      if (seat?.isConnected) this.#recordBudget.spend(seat, inputCost(values), nowMs);
    }
  }

  /** A large held input that must wait is not lost: the newest values are recorded as soon as the budget allows. */
  #mayRecord(seat: Seat, bytes: number, nowMs: number): boolean {
    return bytes === 0 || this.#recordBudget.allowsAtMs(seat) <= nowMs;
  }

  /** How the seats differ from the roster that the rules last saw. It is derived, so a restart cannot lose a change. */
  #rosterChanges(nowMs: number): { leaves: number[]; roster: RosterEntry[] } {
    const known = this.#simulation.state.roster;
    const { seats, policy, recovery } = this.#room;
    const roster: RosterEntry[] = [];
    let staying = 0;
    for (const seat of seats) {
      const entry = seat.isInRoster ? entryOf(known, seat.number) : undefined;
      const bot = this.#isBotDriven(seat, nowMs);
      const connected =
        seat.isConnected ||
        recovery.isInTransit(seat.token, nowMs) ||
        (policy.isAsynchronous && entry?.connected === true && !isLongAway(seat, nowMs));
      if (entry) staying++;
      if (!seat.hasArrived || (entry?.bot === bot && entry.connected === connected)) continue;
      roster.push({ seat: seat.number, name: seat.name, team: seat.team, bot, connected });
    }
    if (staying === known.length) return { leaves: [], roster };
    const leaves = known.map(({ seat }) => seat).filter((number) => !this.#room.seatNumbered(number)?.isInRoster);
    return { leaves, roster };
  }

  /** The profiles of the seats that join in the next tick. */
  #newProfiles(): RecordedProfile[] | undefined {
    const joining = this.#room.seats.filter(
      ({ profile, hasArrived, isInRoster }) => profile && hasArrived && !isInRoster,
    );
    return joining[0] && joining.map(({ number, profile }) => [number, profile!]);
  }

  #isBotDriven(seat: Seat, nowMs: number): boolean {
    return seat.isBot || (this.#simulation.state.started && nowMs >= takeOverAtMs(this.#room, seat));
  }
}
