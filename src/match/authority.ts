import type { Rules } from "../core/api/rules.ts";
import { fail } from "../core/errors.ts";
import type { Simulation } from "../core/sim/simulation.ts";
import type { Segment } from "../core/storage/segment.ts";
import { Alarm } from "./alarm.ts";
import { Bots } from "./bots.ts";
import { Broadcaster } from "./broadcaster.ts";
import { Deadlines } from "./deadlines.ts";
import { BLOCKING, Durability, ROUTINE, URGENT } from "./durability.ts";
import { dueReport, overdueResult, shouldDelete } from "./ending.ts";
import { Engine, type Parts } from "./engine.ts";
import { SnapshotFeed } from "./feed.ts";
import { Gate } from "./gate.ts";
import { Journal, segmentStarting } from "./journal.ts";
import { Lister } from "./listing.ts";
import { LockstepFeed } from "./lockstep-feed.ts";
import { newSimulation, openStored } from "./opening.ts";
import type {
  Attachment,
  ConnectionId,
  Effects,
  Entrant,
  Listing,
  MatchInit,
  MatchSettings,
  Pass,
  Write,
} from "./ports.ts";
import { Recorder } from "./recorder.ts";
import { type Room, type Seat, newRoom } from "./room.ts";
import { Seating } from "./seating.ts";
import { Ticker } from "./ticker.ts";

/** Players stay connected this long after the end, to see who wants a rematch. */
const LINGER_MS = 300_000;

/**
 * One match, with no I/O. A driver calls a method with the time, then `poll`, and carries out the effects.
 * The Durable Object and the simulator are both such drivers.
 */
export class Authority {
  readonly #parts: Parts;
  readonly #settings: MatchSettings;
  readonly #engine: Engine;
  readonly #broadcaster: Broadcaster;
  readonly #lister: Lister;
  readonly #alarm = new Alarm();
  #nowMs: number;
  /** Whether anything but packets has come since the last poll. Packets alone wait for the next tick. */
  #stirred = true;
  #hasNewcomers = false;
  #sendIsDue = false;
  #timerAtMs: number | null = null;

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
    const { simulation, room, journal, migrated } = openStored(rules, rows);
    const wereConnected = [...room.seats, ...room.spectators].filter(
      ({ player, awaySinceMs }) => player !== null && awaySinceMs === null,
    );
    for (const holder of wereConnected) holder.awaySinceMs = nowMs;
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
    const durability = new Durability(journal);
    const ticker = new Ticker(rules.game.tickRate, settings.alarmPerTick);
    const feed = rules.game.mode === "lockstep" ? new LockstepFeed(simulation) : new SnapshotFeed(simulation);
    const seating = new Seating(rules, room, entropy, (token, reason, message) =>
      gate.evict(token, reason, message, this.#nowMs),
    );
    const gate: Gate = new Gate(rules.game, room, entropy() >>> 0, {
      nextTick: () => simulation.state.tick + 1,
      presenceChanged: (stored) => {
        this.#stirred = this.#hasNewcomers = true;
        if (!stored) durability.need(ROUTINE);
      },
      arrived: () => durability.need(URGENT),
      left: (token) => seating.release(token, "left", "You left the match."),
      checked: (connection, check) => {
        const line = feed.check(connection, check);
        if (line) this.#engine.logs.push(line);
      },
    });
    const recorder = new Recorder(simulation, room, seating, gate, new Bots(simulation, entropy));
    seating.started = simulation.state.started;
    this.#parts = { simulation, room, seating, gate, recorder, ticker, feed, journal, durability };
    this.#settings = settings;
    this.#nowMs = nowMs;
    this.#engine = new Engine(this.#parts);
    this.#broadcaster = new Broadcaster(simulation, room, gate, ticker, feed, entropy);
    this.#lister = new Lister(simulation, room, seating);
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
  admit(entrants: readonly Entrant[], nowMs: number): Pass[] {
    this.#stir(nowMs);
    // A seat whose time is up must not make the match look full.
    if (!this.#parts.room.ended) this.#parts.seating.update(new Deadlines(nowMs));
    return this.#parts.seating.admit(entrants, nowMs);
  }

  watch(player: string, nowMs: number): Pass {
    this.#stir(nowMs);
    return this.#parts.seating.watch(player, nowMs);
  }

  /** The first caller's code is kept, so everyone meets in the same match. */
  rematch(player: string, proposedCode: string, nowMs: number): { code: string; entrant: Entrant } {
    const { room, durability } = this.#parts;
    this.checkReplayAccess(player);
    const seat = this.#seatOf(player) ?? fail("forbidden", "Only those who played to the end can ask for a rematch.");
    this.#stir(nowMs);
    seat.rematch = true;
    durability.need(URGENT);
    return {
      code: (room.successor ??= proposedCode),
      entrant: { player, name: seat.name, team: seat.team ?? undefined },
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
    this.#alarm.fired();
    this.#parts.gate.pingsAreKnown();
    if (this.#wantsTicks) this.#parts.ticker.grant(nowMs);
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
    const { gate, ticker } = this.#parts;
    const effects: Effects = { sends: [], attachments: [], closes: [], logs: [], timerAtMs: this.#timerAtMs };
    this.#nowMs = nowMs;
    if (!this.#stirred && ticker.running && nowMs < ticker.nextTickMs && gate.closes.length === 0) return effects;
    this.#work(effects, nowMs);
    this.#timerAtMs = effects.timerAtMs;
    effects.attachments.push(...gate.attachments.splice(0));
    effects.closes.push(...gate.closes.splice(0));
    effects.logs.push(...this.#engine.logs.splice(0));
    return effects;
  }

  get #wantsTicks(): boolean {
    const { room, ticker } = this.#parts;
    return this.#engine.isTimed && !room.ended && (ticker.running || this.#engine.isAttended);
  }

  #stir(nowMs: number): void {
    this.#nowMs = nowMs;
    this.#stirred = true;
  }

  #seatOf(player: string): Seat | undefined {
    return this.#parts.room.seats.find((seat) => seat.player === player && seat.arrived);
  }

  #work(effects: Effects, nowMs: number): void {
    const { room, seating, ticker, durability, gate, simulation } = this.#parts;
    const engine = this.#engine;
    let deadlines = this.#keepHouse(nowMs);
    if (engine.guard(nowMs, () => engine.runTicks(nowMs))) this.#sendIsDue = true;
    this.#send(effects, nowMs);
    const mayClose = !engine.isTimed && !room.ended && !durability.isWriting && !durability.holdsSends;
    const closedOne = mayClose && engine.guard(nowMs, () => engine.closeUntimedRecord(nowMs)) !== false;
    if (closedOne || room.ended) deadlines = this.#keepHouse(nowMs);
    if (!engine.isTimed && !room.ended) engine.planUntimedRecords(deadlines);

    const changed = this.#stirred || seating.changed || closedOne || room.ended !== null;
    if (seating.changed) durability.need(URGENT);
    this.#stirred = seating.changed = false;
    if (!durability.holdsSends) effects.report = dueReport(room, deadlines);
    // The count of retries must outlast hibernation, or the back-off would start again at every wake-up.
    if (effects.report && room.outbox!.attempts > 1) durability.need(ROUTINE);
    effects.write = this.#nextWrite(nowMs);
    effects.listing = this.#lister.due(deadlines, changed);
    // A result leaves only once it is stored. The wake-up covers a crash in between.
    if (durability.holdsSends && room.outbox) deadlines.wakeAt(nowMs + 1000);
    if (shouldDelete(room, simulation.state.started, this.#settings.replayKeepMs, deadlines)) effects.destroy = true;

    if (!this.#wantsTicks) ticker.stop();
    const wakeUps = this.#wantsTicks
      ? ticker.wakeUps(nowMs, engine.heldUntilMs)
      : { alarmAtMs: deadlines.earliestMs, timerAtMs: null };
    effects.alarmAtMs = effects.destroy ? undefined : this.#alarm.change(wakeUps.alarmAtMs, nowMs);
    effects.timerAtMs = wakeUps.timerAtMs ?? gate.helloDeadlineMs;
  }

  /** Deals with whatever has run out of time, and returns the deadlines that remain. */
  #keepHouse(nowMs: number): Deadlines {
    const { room, seating, gate, simulation } = this.#parts;
    const { game } = simulation.rules;
    const deadlines = new Deadlines(nowMs);
    gate.closeSilent(deadlines, !room.ended && (game.mode !== "turns" || !simulation.state.started));
    if (!room.ended) {
      gate.releaseLeavers();
      seating.update(deadlines);
      const result = simulation.state.result ?? overdueResult(game, room, seating, deadlines);
      if (result) this.#engine.end(result, nowMs);
    } else if (gate.connections.size > 0 && deadlines.passed(room.ended.atMs + LINGER_MS)) {
      // Someone who comes back later is still told the result first.
      for (const connection of gate.connections.values()) {
        if (connection.told || connection.adopted) gate.close(connection, "ended", "This match has ended.", nowMs);
      }
    }
    return deadlines;
  }

  #send(effects: Effects, nowMs: number): void {
    const { ticker, durability } = this.#parts;
    const everyone = this.#sendIsDue || !ticker.running;
    if (durability.holdsSends || !(everyone || this.#hasNewcomers)) return;
    try {
      this.#broadcaster.send(effects.sends, nowMs, !everyone);
    } catch (error) {
      this.#engine.endOnError(error, nowMs);
      this.#welcomeAgain();
    }
    if (everyone) this.#sendIsDue = this.#hasNewcomers = false;
  }

  /** For when what clients were sent can no longer be built on. */
  #welcomeAgain(): void {
    for (const connection of this.#parts.gate.connections.values()) connection.told = null;
  }

  #nextWrite(nowMs: number): Write | undefined {
    const { durability, room, gate, ticker, journal, simulation } = this.#parts;
    const write = (): Write | undefined =>
      durability.nextWrite(room, gate.members, nowMs, ticker.running ? ticker.tickMs : null);
    try {
      return write();
    } catch (error) {
      // The state has outgrown storage, so the match ends on the last one that fitted.
      simulation.load(journal.discardUnwritten());
      for (const member of gate.members) member.forgetUnstored(simulation.state.tick);
      gate.epoch = this.#settings.entropy() >>> 0;
      this.#welcomeAgain();
      this.#engine.endOnError(error, nowMs);
      return write();
    }
  }
}
