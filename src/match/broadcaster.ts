import type { Round } from "../core/sealed/round.ts";
import type { Simulation } from "../core/sim/simulation.ts";
import { clockRate } from "../core/sim/state.ts";
import { sameData } from "../core/storage/definition.ts";
import type { Header, Notice, Phase, RosterNotice } from "../core/wire/protocol.ts";
import { encodeMessage } from "../core/wire/server-side.ts";
import type { Connection, Told } from "./connection.ts";
import type { Feed } from "./feed.ts";
import type { Gate } from "./gate.ts";
import type { Member } from "./member.ts";
import type { Effects } from "./ports.ts";
import type { Room } from "./room.ts";
import type { Ticker } from "./ticker.ts";

/** What one Durable Object is said to handle. Clients of a large match send less often, to stay within it. */
const INCOMING_MESSAGES_A_SECOND = 1000;

/** What is the same for everyone in one round of sends. */
type Shared = Required<Pick<Told, "phase" | "ticking" | "inputEvery" | "locked" | "roster" | "rounds">>;

export function phaseOf(room: Room, { state }: Simulation): Phase {
  return room.ended ? "ended" : state.started ? "playing" : "waiting";
}

/** Makes at most one message for each connection, with all that it has not yet been told. */
export class Broadcaster {
  readonly #simulation: Simulation;
  readonly #room: Room;
  readonly #gate: Gate;
  readonly #ticker: Ticker;
  readonly #feed: Feed;
  readonly #entropy: () => number;
  #roster: readonly RosterNotice[] = [];
  #rounds: { readonly all: readonly Round[]; readonly shown: readonly Round[] } = { all: [], shown: [] };

  constructor(simulation: Simulation, room: Room, gate: Gate, ticker: Ticker, feed: Feed, entropy: () => number) {
    this.#simulation = simulation;
    this.#room = room;
    this.#gate = gate;
    this.#ticker = ticker;
    this.#feed = feed;
    this.#entropy = entropy;
  }

  /** With `onlyWelcomes`, connections that are under way wait for the next send. */
  send(sends: Effects["sends"], nowMs: number, onlyWelcomes: boolean): void {
    const shared = this.#shared();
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

  #shared(): Shared {
    const { game } = this.#simulation.rules;
    const everyone = Math.ceil((this.#gate.connections.size * game.tickRate) / INCOMING_MESSAGES_A_SECOND);
    const aTurn = game.mode === "lockstep" && game.lockstep.strictMs ? Math.floor(game.tickRate / game.sendRate) : 1;
    return {
      phase: phaseOf(this.#room, this.#simulation),
      ticking: this.#ticker.running,
      inputEvery: Math.max(everyone, aTurn),
      locked: this.#room.locked,
      roster: this.#currentRoster(),
      rounds: this.#shownRounds(),
    };
  }

  /** An entry that did not change stays the same object, and so does the whole list. */
  #currentRoster(): readonly RosterNotice[] {
    const { seats, host: hostToken } = this.#room;
    const seatsByNumber = new Map(seats.map((seat) => [seat.seat, seat]));
    const roster = this.#simulation.state.roster.map((entry, place) => {
      const { token, ready = false, rematch = false } = seatsByNumber.get(entry.seat) ?? {};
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
    const told = (connection.told ??= {
      inputEvery: 1,
      locked: false,
      answered: 0,
      pressesDone: 0,
      roster: [],
      rounds: [],
    });
    if (told.phase !== shared.phase || told.ticking !== shared.ticking) {
      const sinceRecordMs =
        rules.game.mode === "turns" && shared.phase === "playing" ? nowMs - this.#room.clockAtMs : 0;
      notice.time = (state.clock + sinceRecordMs) / clockRate(rules);
      notice.phase = shared.phase;
      notice.ticking = shared.ticking;
      // The longer silence that an idle client is allowed must not count against it now.
      if (shared.ticking) Object.assign(connection, { heardAtMs: nowMs, adopted: false });
    }
    if (told.inputEvery !== shared.inputEvery) notice.inputEvery = shared.inputEvery;
    if (told.locked !== shared.locked) notice.locked = shared.locked;
    if (told.rounds !== shared.rounds && !sameData(told.rounds, shared.rounds)) notice.rounds = [...shared.rounds];
    if (member.finishedRounds.length > 0) notice.finishedRounds = member.finishedRounds.splice(0);
    if (told.roster !== shared.roster) {
      const before = new Map(told.roster!.map((entry) => [entry.seat, entry]));
      notice.roster = shared.roster.filter(
        (entry) => before.get(entry.seat) !== entry && !sameData(before.get(entry.seat), entry),
      );
      for (const { seat } of shared.roster) before.delete(seat);
      if (before.size > 0) notice.left = [...before.keys()];
    }
    if (member.answered > told.answered!) {
      const refusals = member.seat!.refusals.filter(([number]) => number > told.answered! && number <= member.answered);
      if (refusals.length > 0) notice.refusals = refusals;
      told.answered = notice.answered = member.answered;
    }
    if (this.#room.ended && !told.result) told.result = notice.result = this.#room.ended.result;
    Object.assign(told, shared);
    for (const _ in notice) return notice;
    return undefined;
  }

  #messageFor(connection: Connection, member: Member, shared: Shared, nowMs: number): Uint8Array | null {
    const { state, rules } = this.#simulation;
    const { flow, inputs, lastPacket } = connection;
    const header: Header = { notice: this.#noticeFor(connection, member, shared, nowMs) };
    const told = connection.told!;
    const body = this.#feed.bodyFor(connection, member, header);
    if (!body && !header.notice) return null;
    connection.sentTick = state.tick;

    if (told.pressesDone !== inputs.pressesDone) told.pressesDone = header.pressesDone = inputs.pressesDone;
    header.shifted = shared.ticking && told.shifts !== this.#ticker.shifts;
    if (header.shifted) told.shifts = this.#ticker.shifts;
    if (flow.wantsReceipt(nowMs, shared.ticking, body?.length ?? 0)) header.receipt = this.#entropy() & 0xffff;
    // One report a heartbeat makes a stall one late sample, not a dozen.
    // After a shift the client has no samples left, so even one that it has had is worth repeating.
    // A socket that outlived hibernation has no packet to report at first, and its client gives no input until it has.
    connection.awaitsReport ||= header.shifted;
    if (
      lastPacket &&
      (connection.awaitsReport || !shared.ticking || (header.receipt !== undefined && !lastPacket.reported))
    ) {
      connection.awaitsReport = false;
      header.report = [
        lastPacket.serial,
        Math.round((shared.ticking ? this.#ticker.lastTickMs : nowMs) - lastPacket.atMs),
      ];
      lastPacket.reported = true;
    }
    const bytes = encodeMessage(rules.game.layout, header, body);
    flow.sent(bytes.length, header.receipt, state.tick, nowMs);
    return bytes;
  }
}
