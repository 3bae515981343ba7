import { fail } from "../core/errors.ts";
import type { Segment } from "../core/formats/segment.ts";
import type { Rules } from "../core/game/rules.ts";
import type { Pass } from "../core/protocol/messages.ts";
import type { Simulation } from "../core/simulation/simulation.ts";
import { ConnectionRegistry } from "./connections/connection-registry.ts";
import { Deadlines } from "./deadlines.ts";
import { Bots } from "./inputs/bots.ts";
import { TickRecordBuilder } from "./inputs/tick-record-builder.ts";
import { TickClock } from "./pacing/tick-clock.ts";
import { Journal, segmentStarting } from "./persistence/journal.ts";
import { newSimulation, openStored } from "./persistence/opening.ts";
import { BLOCKING, ROUTINE, URGENT, WriteScheduler } from "./persistence/write-scheduler.ts";
import { Poller } from "./poller.ts";
import type { Attachment, ConnectionId, Effects, Entrant, Listing, MatchInit, MatchSettings } from "./ports.ts";
import { LockstepReplicator } from "./replication/lockstep-replicator.ts";
import { SnapshotReplicator } from "./replication/snapshot-replicator.ts";
import { ListingPublisher } from "./room/listing-publisher.ts";
import { type Room, type Seat, isConnected, newRoom } from "./room/room.ts";
import { Seating, graceMsOf } from "./room/seating.ts";
import { type Parts, TickExecutor } from "./tick-executor.ts";

/** A restart is no player's fault, so even a game with no grace period waits this long for them to come back. */
const RETURN_AFTER_RESTART_MS = 10_000;

/**
 * One match, with no I/O. A driver calls a method with the time, then `poll`, and carries out the effects.
 * The Durable Object and the simulator are both such drivers.
 */
export class Authority {
  readonly #parts: Parts;
  readonly #engine: TickExecutor;
  readonly #lister: ListingPublisher;
  readonly #poller: Poller;
  #nowMs: number;

  /** Throws `"bad_options"`. */
  static create(rules: Rules, settings: MatchSettings, init: MatchInit, nowMs: number): Authority {
    const simulation = newSimulation(rules, init);
    let failure: { error: unknown } | undefined;
    try {
      simulation.setUp();
    } catch (error) {
      failure = { error };
    }
    const match = new Authority(
      settings,
      simulation,
      newRoom(init, nowMs),
      new Journal(segmentStarting(simulation, "setup"), 0, 0),
      nowMs,
    );
    match.#parts.durability.need(BLOCKING);
    if (failure) match.#engine.endOnError(failure.error, nowMs);
    return match;
  }

  /** `rows` are those of the last segment. Throws `"cannot_open"`, and then the rows must be kept. */
  static restore(
    rules: Rules,
    settings: MatchSettings,
    rows: ReadonlyMap<string, Uint8Array>,
    nowMs: number,
    sockets: Iterable<[ConnectionId, Attachment | null]> = [],
  ): Authority {
    const { simulation, room, journal, migrated } = openStored(rules, rows, nowMs);
    const wereConnected = [...room.seats, ...room.spectators].filter(
      ({ player, awaySinceMs }) => player !== null && awaySinceMs === null,
    );
    for (const holder of wereConnected)
      holder.awaySinceMs = nowMs + Math.max(0, RETURN_AFTER_RESTART_MS - graceMsOf(rules));
    const match = new Authority(settings, simulation, room, journal, nowMs);
    const { gate, durability } = match.#parts;
    for (const [id, attachment] of sockets) {
      // Ticks may have been lost, or the definition may have changed, so these clients must say hello again.
      if (migrated || (match.#engine.isTimed && !room.ended))
        gate.close(gate.open(id, nowMs), "silent", "The match has restarted.", nowMs);
      else gate.adopt(id, attachment, nowMs);
    }
    gate.pingsAreKnown();
    if (migrated) durability.need(BLOCKING);
    if (wereConnected.some(({ awaySinceMs }) => awaySinceMs !== null)) durability.need(ROUTINE);
    return match;
  }

  private constructor(settings: MatchSettings, simulation: Simulation, room: Room, journal: Journal, nowMs: number) {
    const { rules } = simulation;
    const { entropy } = settings;
    const durability = new WriteScheduler(journal);
    const ticker = new TickClock(rules.game.tickRate, settings.alarmPerTick);
    const replicator =
      rules.game.mode === "lockstep" ? new LockstepReplicator(simulation) : new SnapshotReplicator(simulation);
    const seating: Seating = new Seating(rules, room, entropy, {
      evicted: (token, reason, message) => gate.evict(token, reason, message, this.#nowMs),
      isLeaving: (token) => gate.isLeaving(token),
    });
    const gate: ConnectionRegistry = new ConnectionRegistry(rules.game, room, entropy() >>> 0, {
      nextTick: () => simulation.state.tick + 1,
      presenceChanged: (stored) => {
        this.#poller.stirred = this.#poller.hasNewcomers = true;
        if (!stored) durability.need(ROUTINE);
      },
      arrived: () => durability.need(URGENT),
      left: (token) => seating.release(token, "left", "You left the match."),
      checked: (connection, check) => {
        const line = replicator.check(connection, check);
        if (line) this.#engine.logs.push(line);
      },
    });
    const recorder = new TickRecordBuilder(simulation, room, seating, gate, new Bots(simulation, entropy));
    seating.started = simulation.state.started;
    this.#parts = { simulation, room, seating, gate, recorder, ticker, replicator, journal, durability };
    this.#nowMs = nowMs;
    this.#engine = new TickExecutor(this.#parts);
    this.#lister = new ListingPublisher(simulation, room, seating);
    this.#poller = new Poller(this.#parts, this.#engine, this.#lister, settings);
  }

  get init(): MatchInit {
    return this.#parts.room.init;
  }

  get listing(): Listing {
    return this.#lister.describe(this.#nowMs);
  }

  /** Whether the answers of `admit`, `watch` and `rematch` are in storage, and so may be given. */
  get durable(): boolean {
    return this.#parts.durability.isDurable && !this.#parts.seating.changed;
  }

  /** For the simulator, which looks inside. */
  get inside(): { simulation: Simulation; room: Room; segment: () => [number, Segment] } {
    const { simulation, room, journal } = this.#parts;
    return { simulation, room, segment: () => [journal.number, journal.latest] };
  }

  /** Seats all of them or none. Throws `"full"`, `"locked"`, `"kicked"`, `"ended"` or `"bad_team"`. */
  admit(entrants: readonly Entrant[], nowMs: number): Omit<Pass, "code">[] {
    this.#stir(nowMs);
    // A seat whose time is up must not make the match look full.
    if (!this.#parts.room.ended) this.#parts.seating.update(new Deadlines(nowMs));
    const passes = this.#parts.seating.admit(entrants, nowMs);
    for (const { token } of passes) this.#parts.gate.stay(token);
    return passes;
  }

  /** One who is leaving does not, although the seat is theirs until their last commands have run. */
  holdsSeat(player: string): boolean {
    const { room, gate } = this.#parts;
    return room.seats.some((seat) => seat.player === player && !gate.isLeaving(seat.token));
  }

  watch(player: string, nowMs: number): Omit<Pass, "code"> {
    this.#stir(nowMs);
    return this.#parts.seating.watch(player, nowMs);
  }

  /** The first caller's code is kept, so everyone meets in the same match. */
  rematch(player: string, proposedCode: string, nowMs: number): { code: string; entrant: Entrant; expected: number } {
    const { room, durability } = this.#parts;
    this.checkReplayAccess(player);
    const seat = this.#seatOf(player) ?? fail("forbidden", "Only those who played to the end can ask for a rematch.");
    this.#stir(nowMs);
    seat.rematch = true;
    durability.need(URGENT);
    return {
      code: (room.successor ??= proposedCode),
      entrant: { player, name: seat.name, team: seat.team ?? undefined },
      expected: room.seats.filter((one) => isConnected(one) || one.rematch).length,
    };
  }

  /** A replay shows everything that was hidden, so it waits for the end and goes to the players alone. */
  checkReplayAccess(player: string): void {
    const { room, durability } = this.#parts;
    if (!room.ended || durability.holdsSends) fail("not_ended", "This match has not ended yet.");
    if (!this.#seatOf(player) && !room.departed.some((one) => one.player === player))
      fail("forbidden", "You did not play in this match.");
  }

  open(id: ConnectionId, nowMs: number): void {
    this.#stir(nowMs);
    this.#parts.gate.open(id, nowMs);
  }

  receive(id: ConnectionId, data: Uint8Array | string, nowMs: number): void {
    this.#nowMs = nowMs;
    this.#parts.gate.receive(id, data, nowMs);
  }

  /** The platform answered this socket's ping at that time, without waking the match. */
  pinged(id: ConnectionId, atMs: number): void {
    this.#parts.gate.pinged(id, atMs);
  }

  closed(id: ConnectionId, nowMs: number): void {
    this.#stir(nowMs);
    this.#parts.gate.drop(id, nowMs);
  }

  alarm(nowMs: number): void {
    this.#stir(nowMs);
    this.#parts.gate.pingsAreKnown();
    this.#poller.alarmFired(nowMs);
  }

  stored(nowMs: number): void {
    this.#stir(nowMs);
    this.#parts.durability.stored();
  }

  reported(nowMs: number): void {
    this.#stir(nowMs);
    this.#parts.room.outbox = null;
    this.#parts.durability.need(ROUTINE);
  }

  poll(nowMs: number): Effects {
    this.#nowMs = nowMs;
    return this.#poller.poll(nowMs);
  }

  #stir(nowMs: number): void {
    this.#nowMs = nowMs;
    this.#poller.stirred = true;
  }

  #seatOf(player: string): Seat | undefined {
    return this.#parts.room.seats.find((seat) => seat.player === player && seat.arrived);
  }
}
