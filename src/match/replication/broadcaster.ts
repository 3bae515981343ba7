import { sameData } from "../../core/formats/definition.ts";
import { HEARTBEAT_MS, type Header, type Notice, type Phase, type RosterNotice } from "../../core/protocol/messages.ts";
import { encodeMessage } from "../../core/protocol/server-codec.ts";
import type { Round } from "../../core/simulation/sealed/round.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import { clockRate } from "../../core/simulation/state.ts";
import type { ConnectionRegistry } from "../connections/connection-registry.ts";
import type { Connection, Shared } from "../connections/connection.ts";
import type { Member } from "../connections/member.ts";
import type { TickClock } from "../pacing/tick-clock.ts";
import type { Effects } from "../ports.ts";
import { type Room, type Seat, isConnected } from "../room/room.ts";
import type { Replicator } from "./snapshot-replicator.ts";

/** What one Durable Object is said to handle. Clients of a large match send less often, to stay within it. */
const INCOMING_MESSAGES_A_SECOND = 1000;

/** What a client takes for granted until it is told otherwise. */
const ASSUMED: Shared = { inputEvery: 1, locked: false, roster: [], rounds: [] };

export function phaseOf(room: Room, { state }: Simulation): Phase {
  return room.ended ? "ended" : state.started ? "playing" : "waiting";
}

/** Makes at most one message for each connection, with all that it has not yet been told. */
export class Broadcaster {
  readonly #simulation: Simulation;
  readonly #room: Room;
  readonly #gate: ConnectionRegistry;
  readonly #ticker: TickClock;
  readonly #replicator: Replicator;
  readonly #entropy: () => number;
  #shared: Shared | undefined;
  #roster: readonly RosterNotice[] = [];
  #rounds: { readonly all: readonly Round[]; readonly shown: readonly Round[] } = { all: [], shown: [] };

  constructor(
    simulation: Simulation,
    room: Room,
    gate: ConnectionRegistry,
    ticker: TickClock,
    replicator: Replicator,
    entropy: () => number,
  ) {
    this.#simulation = simulation;
    this.#room = room;
    this.#gate = gate;
    this.#ticker = ticker;
    this.#replicator = replicator;
    this.#entropy = entropy;
  }

  /** With `onlyWelcomes`, connections that are under way wait for the next send. */
  send(sends: Effects["sends"], nowMs: number, onlyWelcomes: boolean): void {
    const shared = this.#currentShared();
    for (const connection of this.#gate.connections.values()) {
      const { member } = connection;
      if (!member?.arrivalIsStored || (onlyWelcomes && connection.told)) continue;
      // A newcomer's first frame is taken after its `join` has run, on a tick's boundary.
      if (member.seat && !member.seat.joined && !this.#room.ended) continue;
      if (connection.flow.isBlocked(nowMs)) continue;
      const bytes = this.#messageFor(connection, member, shared, nowMs);
      if (bytes) sends.push([connection.id, bytes]);
    }
  }

  /** It stays the same object while nothing in it changes, so most connections need no closer look. */
  #currentShared(): Shared {
    const { game } = this.#simulation.rules;
    // A spectator sends nothing but heartbeats.
    const leftForPlayers = INCOMING_MESSAGES_A_SECOND - (this.#room.spectators.length * 1000) / HEARTBEAT_MS;
    const everyone = Math.ceil((this.#room.seats.filter(isConnected).length * game.tickRate) / leftForPlayers);
    const aTurn = game.mode === "lockstep" && game.lockstep.strictMs ? Math.floor(game.tickRate / game.sendRate) : 1;
    const shared: Shared = {
      phase: phaseOf(this.#room, this.#simulation),
      ticking: this.#ticker.running,
      inputEvery: Math.max(everyone, aTurn),
      locked: this.#room.locked,
      roster: this.#currentRoster(),
      rounds: this.#shownRounds(),
    };
    const old = this.#shared;
    const isSame = old && (Object.keys(shared) as (keyof Shared)[]).every((part) => shared[part] === old[part]);
    return isSame ? old : (this.#shared = shared);
  }

  /** An entry that did not change stays the same object, and so does the whole list. */
  #currentRoster(): readonly RosterNotice[] {
    const { seats, host: hostToken } = this.#room;
    const seatsByNumber: (Seat | undefined)[] = [];
    for (const seat of seats) seatsByNumber[seat.seat] = seat;
    const roster = this.#simulation.state.roster.map((entry, place) => {
      const { token, ready = false, rematch = false } = seatsByNumber[entry.seat] ?? {};
      const host = token === hostToken;
      const old = this.#roster[place];
      const sameFlags = old?.host === host && old.ready === ready && old.rematch === rematch;
      const sameEntry = sameFlags && old.seat === entry.seat && old.name === entry.name && old.team === entry.team;
      return sameEntry && old.bot === entry.bot && old.connected === entry.connected
        ? old
        : { ...entry, host, ready, rematch };
    });
    if (roster.length !== this.#roster.length || roster.some((entry, place) => entry !== this.#roster[place]))
      this.#roster = roster;
    return this.#roster;
  }

  /** Plain texts are published together when a round ends, so that the last to reveal learns nothing first. */
  #shownRounds(): readonly Round[] {
    const all = this.#simulation.state.rounds;
    if (all !== this.#rounds.all) this.#rounds = { all, shown: all.map((round) => ({ ...round, reveals: [] })) };
    return this.#rounds.shown;
  }

  #noticeFor(connection: Connection, member: Member, shared: Shared, nowMs: number): Notice | undefined {
    const hasOwnNews = member.answered !== connection.told?.answered || member.finishedRounds.length > 0;
    if (!hasOwnNews && connection.told?.shared === shared) return undefined;
    const { state, rules, constants } = this.#simulation;
    const notice: Notice = {};
    if (!connection.told) {
      notice.welcome = {
        id: constants.id,
        epoch: this.#gate.epoch,
        options: JSON.parse(JSON.stringify(this.#simulation.options)),
      };
      connection.sentTick = -1;
    }
    const told = (connection.told ??= { shared: ASSUMED, answered: 0, pressesDone: 0, shifts: null });
    const known = told.shared;
    if (known.phase !== shared.phase || known.ticking !== shared.ticking) {
      const sinceRecordMs =
        rules.game.mode === "turns" && shared.phase === "playing" ? nowMs - this.#room.clockAtMs : 0;
      notice.time = (state.clock + sinceRecordMs) / clockRate(rules);
      notice.phase = shared.phase;
      notice.ticking = shared.ticking;
      // The longer silence that an idle client is allowed must not count against it now.
      if (shared.ticking) Object.assign(connection, { heardAtMs: nowMs, adopted: false });
    }
    if (known.inputEvery !== shared.inputEvery) notice.inputEvery = shared.inputEvery;
    if (known.locked !== shared.locked) notice.locked = shared.locked;
    if (known.rounds !== shared.rounds && !sameData(known.rounds, shared.rounds)) notice.rounds = [...shared.rounds];
    if (member.finishedRounds.length > 0) notice.finishedRounds = member.finishedRounds.splice(0);
    if (known.roster !== shared.roster) {
      const before = new Map(known.roster.map((entry) => [entry.seat, entry]));
      notice.roster = shared.roster.filter(
        (entry) => before.get(entry.seat) !== entry && !sameData(before.get(entry.seat), entry),
      );
      for (const { seat } of shared.roster) before.delete(seat);
      if (before.size > 0) notice.left = [...before.keys()];
    }
    if (member.answered > told.answered) {
      const refusals = member.seat!.refusals.filter(([number]) => number > told.answered && number <= member.answered);
      if (refusals.length > 0) notice.refusals = refusals;
      told.answered = notice.answered = member.answered;
    }
    if (this.#room.ended && known.phase !== "ended") notice.result = this.#room.ended.result;
    told.shared = shared;
    return Object.keys(notice).length > 0 ? notice : undefined;
  }

  #messageFor(connection: Connection, member: Member, shared: Shared, nowMs: number): Uint8Array | null {
    const { state, rules } = this.#simulation;
    const { flow, inputs, lastPacket } = connection;
    const header: Header = { notice: this.#noticeFor(connection, member, shared, nowMs) };
    const told = connection.told!;
    const ticking = this.#ticker.running;
    const body = this.#replicator.bodyFor(connection, member, header);
    if (!body && !header.notice) return null;
    connection.sentTick = state.tick;

    if (told.pressesDone !== inputs.pressesDone) told.pressesDone = header.pressesDone = inputs.pressesDone;
    header.shifted = ticking && told.shifts !== this.#ticker.shifts;
    if (header.shifted) told.shifts = this.#ticker.shifts;
    if (flow.wantsReceipt(nowMs, ticking, body?.length ?? 0)) header.receipt = this.#entropy() & 0xffff;
    // One report a heartbeat makes a stall one late sample, not a dozen.
    // After a shift the client has no samples left, so even one that it has had is worth repeating.
    // A socket that outlived hibernation has no packet to report at first, and its client gives no input until it has.
    connection.awaitsReport ||= header.shifted;
    if (lastPacket && (connection.awaitsReport || !ticking || (header.receipt !== undefined && !lastPacket.reported))) {
      connection.awaitsReport = false;
      header.report = [lastPacket.serial, Math.round((ticking ? this.#ticker.lastTickMs : nowMs) - lastPacket.atMs)];
      lastPacket.reported = true;
    }
    const bytes = encodeMessage(rules.game.layout, header, body);
    flow.sent(bytes.length, header.receipt, state.tick, nowMs);
    return bytes;
  }
}
