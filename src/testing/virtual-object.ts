import { EdgetickError, fail } from "../core/errors.ts";
import { joinRows, segmentPrefixOf } from "../core/formats/rows.ts";
import { type Segment, decodeStored } from "../core/formats/segment.ts";
import type { Rules } from "../core/game/rules.ts";
import { CLOSE_CODES, PING, PONG } from "../core/protocol/close-codes.ts";
import type { Simulation } from "../core/simulation/simulation.ts";
import { Authority } from "../match/authority.ts";
import { openStored } from "../match/persistence/opening.ts";
import type {
  Attachment,
  ConnectionId,
  Effects,
  Listing,
  MatchInit,
  MatchReport,
  MatchSettings,
  Write,
} from "../match/ports.ts";
import type { Room } from "../match/room/room.ts";
import type { Usage } from "./cost.ts";
import { carryEdits } from "./edits.ts";
import type { VirtualClock } from "./virtual-clock.ts";

export interface ServerSocket {
  send(data: Uint8Array | string): void;
  close(code: number, reason: string): void;
}

/** What the platform may do to a match. Each can be changed at any time. */
export interface Faults {
  /** How late alarms fire. `Infinity` withholds them until it is lowered. */
  alarmDelayMs: number;
  /** Makes every alarm fire a second time, as at-least-once delivery allows. */
  repeatAlarms: boolean;
  /** How long a write takes to be confirmed. A restart in that time loses it. */
  writeMs: number;
  /** How many of the next writes fail. On the platform, that resets the object. */
  failedWrites: number;
}

const HIBERNATE_AFTER_MS = 10_000;
const REPEAT_AFTER_MS = 7;
const ABNORMAL_CLOSURE = 1006;

interface Accepted {
  readonly id: ConnectionId;
  attachment: Attachment | null;
  pingedAtMs: number | null;
}

/** A Durable Object on virtual time: storage, one alarm, hibernation and sockets around the real match. */
export class VirtualObject {
  rules: Rules;
  readonly rows = new Map<string, Uint8Array>();
  readonly faults: Faults;
  /** Every attempt to deliver the result, and how many of the next ones fail. */
  readonly reports: MatchReport[] = [];
  failedReports = 0;
  /** What the Lobby last heard. */
  listing: Listing | null = null;
  alarmAtMs: number | null = null;
  /** Null while it is not in memory. */
  match: Authority | null;
  readonly #clock: VirtualClock;
  readonly #settings: MatchSettings;
  readonly #log: (line: string) => void;
  readonly #sockets = new Map<ServerSocket, Accepted>();
  readonly #socketsById = new Map<ConnectionId, ServerSocket>();
  readonly #counts = { alarms: 0, rowsWritten: 0, messagesIn: 0, awakeMs: 0 };
  #socketCount = 0;
  #wokeAtMs = 0;
  #activeAtMs = 0;
  /** The write in flight, and the alarm as it was before: the platform loses or keeps the two together. */
  #unconfirmed: { readonly write: Write; readonly alarmAtMs: number } | null = null;
  #timerAtMs: number | null = null;
  /** While the match is out of memory: the world as a test last had it, and the copy that it is shown now. */
  #edited: Simulation | null = null;
  #shown: { simulation: Simulation; room: Room } | null = null;
  #cancelTimer = (): void => {};
  #cancelAlarm = (): void => {};

  constructor(
    clock: VirtualClock,
    rules: Rules,
    settings: MatchSettings,
    init: MatchInit,
    log: (line: string) => void,
  ) {
    let alarmDelayMs = 0;
    const reschedule = (): void => this.#scheduleAlarm();
    this.faults = {
      repeatAlarms: false,
      writeMs: 0,
      failedWrites: 0,
      get alarmDelayMs() {
        return alarmDelayMs;
      },
      set alarmDelayMs(ms) {
        alarmDelayMs = ms;
        reschedule();
      },
    };
    this.rules = rules;
    this.#clock = clock;
    this.#settings = settings;
    this.#log = log;
    this.match = Authority.create(rules, settings, init, clock.nowMs);
    // The platform answers the call that makes a match only once that is stored.
    const effects = this.match.poll(clock.nowMs);
    this.#commit(effects.write!);
    this.#carryOut(this.match, { ...effects, write: undefined });
    this.#watchForIdleness(this.match);
    this.call((match) => match.stored(clock.nowMs));
  }

  get usage(): Usage {
    const { nowMs } = this.#clock;
    return {
      ...this.#counts,
      awakeMs: this.#counts.awakeMs + (this.match ? nowMs - this.#wokeAtMs : 0),
      elapsedMs: nowMs,
    };
  }

  /** Every segment so far, with what is still only in memory. */
  get segments(): Segment[] {
    const segments = new Map(joinRows(this.rows).map(({ segment, bytes }) => [segment, decodeStored(bytes).segment]));
    if (this.match) segments.set(...this.match.inside.segment());
    return [...segments.values()];
  }

  get lastSegmentRows(): Map<string, Uint8Array> {
    const prefix = segmentPrefixOf(
      [...this.rows.keys()].sort().at(-1) ?? fail("not_found", "The match has deleted itself."),
    );
    return new Map([...this.rows].filter(([key]) => key.startsWith(prefix)));
  }

  /** Looking does not wake the match, so a test cannot change a run by watching it. */
  get inside(): { simulation: Simulation; room: Room } {
    if (this.match) return this.match.inside;
    if (!this.#shown) {
      this.#shown = openStored(this.rules, this.lastSegmentRows, this.#clock.nowMs);
      carryEdits(this.#edited, this.#shown.simulation);
      this.#edited = this.#shown.simulation;
    }
    return this.#shown;
  }

  /** Wakes the match if need be, runs `work`, and carries out what follows from it. */
  call<Out>(work: (match: Authority) => Out): Out {
    const match = this.match ?? this.#wake();
    this.#activeAtMs = this.#clock.nowMs;
    try {
      return work(match);
    } finally {
      this.#carryOut(match, match.poll(this.#clock.nowMs));
    }
  }

  open(socket: ServerSocket): void {
    const id = String(++this.#socketCount);
    this.#enter(socket, (match) => {
      this.#sockets.set(socket, { id, attachment: null, pingedAtMs: null });
      this.#socketsById.set(id, socket);
      match.open(id, this.#clock.nowMs);
    });
  }

  receive(socket: ServerSocket, data: Uint8Array | string): void {
    const accepted = this.#sockets.get(socket);
    if (!accepted) return;
    if (data === PING) {
      accepted.pingedAtMs = this.#clock.nowMs;
      return socket.send(PONG);
    }
    this.#counts.messagesIn++;
    this.#enter(socket, (match) => match.receive(accepted.id, data, this.#clock.nowMs));
  }

  closed(socket: ServerSocket): void {
    const accepted = this.#sockets.get(socket);
    if (accepted) this.#enter(null, (match) => match.closed(accepted.id, this.#clock.nowMs));
    this.#forget(socket);
  }

  /** Loses memory and sockets. A write that was not yet confirmed is lost too, unless it had `landed`. */
  crash(landed = false): void {
    if (this.#unconfirmed && landed) this.#commit(this.#unconfirmed.write);
    else if (this.#unconfirmed) {
      this.alarmAtMs = this.#unconfirmed.alarmAtMs;
      this.#scheduleAlarm();
    }
    this.#sleep();
    for (const socket of Array.from(this.#sockets.keys())) this.#close(socket, ABNORMAL_CLOSURE, "");
  }

  get canHibernate(): boolean {
    return this.#timerAtMs === null && !this.#unconfirmed;
  }

  /** Loses memory, and keeps the sockets. */
  hibernate(): void {
    if (!this.match) return;
    const { simulation } = this.match.inside;
    this.#sleep();
    this.#edited = simulation;
  }

  #sleep(): void {
    if (this.match) this.#counts.awakeMs += this.#clock.nowMs - this.#wokeAtMs;
    this.#cancelTimer();
    [this.match, this.#timerAtMs, this.#unconfirmed] = [null, null, null];
    this.#edited = this.#shown = null;
  }

  #wake(): Authority {
    const { nowMs } = this.#clock;
    const sockets = [...this.#sockets.values()].map(({ id, attachment }): [ConnectionId, Attachment | null] => [
      id,
      attachment,
    ]);
    const match = (this.match = Authority.restore(this.rules, this.#settings, this.lastSegmentRows, nowMs, sockets));
    carryEdits(this.#edited, match.inside.simulation);
    this.#wokeAtMs = nowMs;
    this.#tellPings(match);
    this.#watchForIdleness(match);
    return match;
  }

  #tellPings(match: Authority): void {
    for (const { id, pingedAtMs } of this.#sockets.values()) if (pingedAtMs !== null) match.pinged(id, pingedAtMs);
  }

  #watchForIdleness(match: Authority): void {
    const check = (): void => {
      if (this.match !== match) return;
      const idleAtMs = (this.canHibernate ? this.#activeAtMs : this.#clock.nowMs) + HIBERNATE_AFTER_MS;
      if (idleAtMs <= this.#clock.nowMs) this.hibernate();
      else this.#clock.at(idleAtMs, check);
    };
    this.#clock.at(this.#clock.nowMs + HIBERNATE_AFTER_MS, check);
  }

  /** As `call`, for an event that has no caller to throw to: a match that cannot be opened tells the socket why. */
  #enter(socket: ServerSocket | null, work: (match: Authority) => void): void {
    try {
      this.call(work);
    } catch (error) {
      if (!(error instanceof EdgetickError && (error.code === "cannot_open" || error.code === "not_found")))
        throw error;
      if (error.code === "cannot_open") this.#log(error.message);
      if (socket) this.#close(socket, CLOSE_CODES[error.code], error.message);
    }
  }

  #close(socket: ServerSocket, code: number, reason: string): void {
    this.#forget(socket);
    socket.close(code, reason);
  }

  #forget(socket: ServerSocket): void {
    this.#socketsById.delete(this.#sockets.get(socket)?.id ?? "");
    this.#sockets.delete(socket);
  }

  #carryOut(match: Authority, effects: Effects): void {
    const byId = this.#socketsById;
    for (const [id, bytes] of effects.sends) byId.get(id)?.send(bytes);
    for (const [id, attachment] of effects.attachments)
      if (byId.has(id)) this.#sockets.get(byId.get(id)!)!.attachment = attachment;
    for (const [id, reason, message] of effects.closes)
      if (byId.has(id)) this.#close(byId.get(id)!, CLOSE_CODES[reason], message);
    for (const line of effects.logs) this.#log(line);
    if (effects.write) this.#write(match, effects.write);
    if (effects.alarmAtMs !== undefined) this.#setAlarm(effects.alarmAtMs);
    if (effects.timerAtMs !== this.#timerAtMs) this.#setTimer(effects.timerAtMs);
    if (effects.listing) this.listing = effects.listing;
    if (effects.report) {
      this.reports.push(effects.report);
      if (this.failedReports > 0) this.failedReports--;
      else this.#later(match, 0, () => this.call(() => match.reported(this.#clock.nowMs)));
    }
    if (!effects.destroy) return;
    this.crash();
    this.#counts.rowsWritten += this.rows.size;
    this.rows.clear();
    this.#setAlarm(null);
  }

  /** Runs `work` unless the match has left memory by then. */
  #later(match: Authority, delayMs: number, work: () => void): void {
    this.#clock.at(this.#clock.nowMs + delayMs, () => this.match === match && work());
  }

  #write(match: Authority, write: Write): void {
    // With no alarm set, one is running now, and the platform would run it again.
    this.#unconfirmed = { write, alarmAtMs: this.alarmAtMs ?? this.#clock.nowMs };
    this.#later(match, this.faults.writeMs, () => {
      if (this.faults.failedWrites > 0) {
        this.faults.failedWrites--;
        return this.crash();
      }
      this.#unconfirmed = null;
      this.#commit(write);
      this.call(() => match.stored(this.#clock.nowMs));
    });
  }

  #commit(write: Write): void {
    for (const [key, bytes] of write.put) this.rows.set(key, bytes);
    for (const key of write.delete) this.rows.delete(key);
    this.#counts.rowsWritten += write.put.size + write.delete.length;
  }

  #setTimer(atMs: number | null): void {
    this.#cancelTimer();
    this.#timerAtMs = atMs;
    if (atMs === null) return;
    this.#cancelTimer = this.#clock.at(atMs, () => {
      this.#timerAtMs = null;
      this.call(() => {});
    });
  }

  #setAlarm(atMs: number | null): void {
    if (atMs !== null || this.alarmAtMs !== null) this.#counts.rowsWritten++;
    this.alarmAtMs = atMs;
    this.#scheduleAlarm();
  }

  #scheduleAlarm(): void {
    this.#cancelAlarm();
    const firesAtMs = (this.alarmAtMs ?? Infinity) + this.faults.alarmDelayMs;
    if (firesAtMs === Infinity) return;
    const fire = (): void => {
      this.#counts.alarms++;
      this.#enter(null, (match) => {
        this.#tellPings(match);
        match.alarm(this.#clock.nowMs);
      });
    };
    this.#cancelAlarm = this.#clock.at(firesAtMs, () => {
      this.alarmAtMs = null;
      if (this.faults.repeatAlarms) this.#clock.at(this.#clock.nowMs + REPEAT_AFTER_MS, fire);
      fire();
    });
  }
}
