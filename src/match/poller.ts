import { Alarm } from "./alarm.ts";
import { Deadlines } from "./deadlines.ts";
import { ROUTINE, URGENT } from "./persistence/write-scheduler.ts";
import type { Effects, MatchSettings, Write } from "./ports.ts";
import { Broadcaster } from "./replication/broadcaster.ts";
import { dueReport, overdueResult, shouldDelete } from "./room/lifecycle.ts";
import type { ListingPublisher } from "./room/listing-publisher.ts";
import type { Parts, TickExecutor } from "./tick-executor.ts";

/** Players stay connected this long after the end, to see who wants a rematch. */
const LINGER_MS = 300_000;
/** Seats and sockets run out in seconds, so a ticking match need not look them over on every tick. */
const KEEP_HOUSE_EVERY_MS = 250;

/** Does what is due in a match, in order: deadlines, ticks, sends, the write, and then when to wake next. */
export class Poller {
  readonly #parts: Parts;
  readonly #engine: TickExecutor;
  readonly #lister: ListingPublisher;
  readonly #settings: MatchSettings;
  readonly #broadcaster: Broadcaster;
  readonly #alarm = new Alarm();
  /** Whether anything but packets has come since the last poll. Packets alone wait for the next tick. */
  stirred = true;
  hasNewcomers = false;
  #sendIsDue = false;
  #timerAtMs: number | null = null;
  #keepHouseAtMs = 0;

  constructor(parts: Parts, engine: TickExecutor, lister: ListingPublisher, settings: MatchSettings) {
    const { simulation, room, gate, ticker, replicator } = parts;
    this.#parts = parts;
    this.#engine = engine;
    this.#lister = lister;
    this.#settings = settings;
    this.#broadcaster = new Broadcaster(simulation, room, gate, ticker, replicator, settings.entropy);
  }

  alarmFired(nowMs: number): void {
    this.#alarm.fired();
    if (this.#wantsTicks) this.#parts.ticker.grant(nowMs);
  }

  poll(nowMs: number): Effects {
    const { gate, ticker } = this.#parts;
    const effects: Effects = { sends: [], attachments: [], closes: [], logs: [], timerAtMs: this.#timerAtMs };
    if (!this.stirred && ticker.running && nowMs < ticker.nextTickMs && gate.closes.length === 0) return effects;
    this.#work(effects, nowMs);
    this.#timerAtMs = effects.timerAtMs;
    effects.attachments = gate.attachments.splice(0);
    effects.closes = gate.closes.splice(0);
    effects.logs = this.#engine.logs.splice(0);
    return effects;
  }

  get #wantsTicks(): boolean {
    const { room, ticker } = this.#parts;
    return this.#engine.isTimed && !room.ended && (ticker.running || this.#engine.isAttended);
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

    const changed = this.stirred || seating.changed || closedOne || room.ended !== null;
    if (seating.changed) durability.need(URGENT);
    this.stirred = seating.changed = false;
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
    const { room, seating, gate, simulation, ticker } = this.#parts;
    const { game } = simulation.rules;
    const deadlines = new Deadlines(nowMs);
    if (!room.ended) gate.releaseLeavers();
    if (ticker.running && !this.stirred && nowMs < this.#keepHouseAtMs) return deadlines;
    gate.closeSilent(deadlines, !room.ended && (game.mode !== "turns" || !simulation.state.started));
    if (!room.ended) {
      seating.update(deadlines);
      const result = simulation.state.result ?? overdueResult(game, room, seating, deadlines);
      if (result) this.#engine.end(result, nowMs);
    } else if (gate.connections.size > 0 && deadlines.passed(room.ended.atMs + LINGER_MS)) {
      // Someone who comes back later is still told the result first.
      for (const connection of gate.connections.values()) {
        if (connection.told || connection.adopted) gate.close(connection, "ended", "This match has ended.", nowMs);
      }
    }
    this.#keepHouseAtMs = Math.min(deadlines.earliestMs, nowMs + KEEP_HOUSE_EVERY_MS);
    return deadlines;
  }

  #send(effects: Effects, nowMs: number): void {
    const { ticker, durability } = this.#parts;
    const everyone = this.#sendIsDue || !ticker.running;
    if (durability.holdsSends || !(everyone || this.hasNewcomers)) return;
    try {
      this.#broadcaster.send(effects.sends, nowMs, !everyone);
    } catch (error) {
      this.#engine.endOnError(error, nowMs);
      this.#welcomeAgain();
    }
    if (everyone) this.#sendIsDue = this.hasNewcomers = false;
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
