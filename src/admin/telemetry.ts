// Gathers what an isolate's matches use and throw, and reports it to the console. It writes nothing to a match's storage.
import type { ObjectPlatform } from "../cloudflare/lifecycle/durable-match.ts";
import type { Authority } from "../match/authority.ts";
import type { MatchErrorEvent, MatchEvent } from "../match/events/match-event.ts";
import { estimateCost } from "../runtime/cost.ts";
import type { Clock } from "../runtime/ports.ts";
import type { ErrorGroup } from "./answers.ts";
import type { MatchObserver } from "./extension.ts";
import { groupOf, mergeGroups } from "./logs/error-groups.ts";
import type { Report } from "./services.ts";

/** The graphs' finest step. */
const REPORT_EVERY_MS = 60_000;
/** An end or a queue's wait brings a report forward, but to no sooner than this after the last one. */
const MIN_GAP_MS = 1000;
/** A bad deploy makes every match throw at once, so an error is reported at a random moment within this time. */
export const ERROR_SPREAD_MS = 5000;
/** With more kinds of error than this in one report, those seen first are dropped. */
const MAX_GROUPS_A_REPORT = 10;
/** The ids and names of those who left are kept to redact errors, up to this many. */
const MAX_LEAVERS_WORDS = 512;
const HOUR_MS = 3_600_000;

export interface TelemetryPorts {
  readonly clock: Clock;
  /** From 0 to 1. */
  random(): number;
  /** It must not throw. A report that fails is lost. */
  send(report: Report): void;
}

/** What has happened since the last report. */
class Tally {
  readonly used = { alarms: 0, rowsWritten: 0, messagesIn: 0, awakeMs: 0, storedBytes: 0, matches: 0, joins: 0 };
  readonly waited = { waits: 0, waitedMs: 0, longestWaitMs: 0 };
  errors: ErrorGroup[] = [];

  addWait(waitedMs: number): void {
    this.waited.waits++;
    this.waited.waitedMs += waitedMs;
    this.waited.longestWaitMs = Math.max(this.waited.longestWaitMs, waitedMs);
  }
}

function peopleIn({ inside: { room } }: Authority): string[] {
  const named = [...room.people, ...room.departed].flatMap(({ player, name }) => [player!, name]);
  return [...named, ...room.spectators.map(({ player }) => player)];
}

/** One for each game in an isolate. It outlives the matches, so hibernation loses none of their counts. */
export class Telemetry {
  readonly #game: string;
  readonly #replayKeepDays: number;
  readonly #ports: TelemetryPorts;
  #tally = new Tally();
  #reportedAtMs = -Infinity;
  /** When an early report is due. Its timer dies with the match that set it, so a time long past means none. */
  #earlyAtMs = -Infinity;

  constructor(game: string, replayKeepDays: number, ports: TelemetryPorts) {
    this.#game = game;
    this.#replayKeepDays = replayKeepDays;
    this.#ports = ports;
  }

  observe(platform: ObjectPlatform, authority: () => Authority): MatchObserver {
    const { clock, storage, services } = platform;
    const leavers: string[] = [];
    const observed: ObjectPlatform = {
      clock: { now: () => clock.now(), setTimer: (callback, atMs) => this.#setTimer(clock, callback, atMs) },
      storage: {
        erase: () => storage.erase(),
        write: (write, onStored) => {
          storage.write(write, onStored);
          this.#count("rowsWritten", write.put.size + write.delete.length);
        },
      },
      setAlarm: (atMs) => {
        platform.setAlarm(atMs);
        this.#tally.used.rowsWritten++;
      },
      services: {
        ...services,
        emit: (event) => {
          this.#hear(event, authority(), leavers);
          services.emit?.(event);
        },
      },
    };
    return {
      platform: observed,
      received: () => this.#tally.used.messagesIn++,
      alarmFired: () => this.#count("alarms", 1),
    };
  }

  /** `people` are the ids and names to take out of it, besides its own player's id. */
  countError(event: MatchErrorEvent, people: readonly string[]): void {
    const group = groupOf(event, [...people, event.player ?? ""]);
    this.#tally.errors = mergeGroups([group, ...this.#tally.errors]).slice(0, MAX_GROUPS_A_REPORT);
    this.#reportEarly(event.atMs + this.#ports.random() * ERROR_SPREAD_MS);
  }

  /** A match is billed for the time that it has a timer, since it cannot hibernate then. */
  #setTimer(clock: Clock, callback: () => void, atMs: number): () => void {
    let sinceMs: number | null = clock.now();
    const stop = (): void => {
      if (sinceMs !== null) this.#tally.used.awakeMs += Math.max(0, clock.now() - sinceMs);
      sinceMs = null;
    };
    const cancel = clock.setTimer(() => (stop(), callback()), atMs);
    return () => (cancel(), stop());
  }

  #count(meter: "rowsWritten" | "alarms", amount: number): void {
    this.#tally.used[meter] += amount;
    if (this.#ports.clock.now() - this.#reportedAtMs >= REPORT_EVERY_MS) this.#report();
  }

  #hear(event: MatchEvent, authority: Authority, leavers: string[]): void {
    const tally = this.#tally;
    if (event.type === "made") tally.used.matches++;
    if (event.type === "joined") tally.used.joins++;
    if (event.type === "left" && leavers.push(event.player, event.name) > MAX_LEAVERS_WORDS) leavers.splice(0, 2);
    if (event.type === "error") {
      this.countError(event, [...peopleIn(authority), ...leavers]);
    } else if (event.type === "ended") {
      tally.used.storedBytes += authority.inside.journal.replayBytes;
      this.#reportEarly(event.atMs);
    } else if (event.type === "joined" && event.waitedMs !== null) {
      tally.addWait(event.waitedMs);
      this.#reportEarly(event.atMs);
    }
  }

  #reportEarly(atMs: number): void {
    const { clock } = this.#ports;
    if (clock.now() < this.#earlyAtMs + MIN_GAP_MS) return;
    this.#earlyAtMs = Math.max(atMs, clock.now(), this.#reportedAtMs + MIN_GAP_MS);
    clock.setTimer(() => {
      this.#earlyAtMs = -Infinity;
      this.#report();
    }, this.#earlyAtMs);
  }

  #report(): void {
    const { used, waited, errors } = this.#tally;
    [this.#tally, this.#reportedAtMs] = [new Tally(), this.#ports.clock.now()];
    // The price of an hour in which only this was used is the price of this.
    const dollars = estimateCost({
      ...used,
      replayKeepDays: this.#replayKeepDays,
      elapsedMs: HOUR_MS,
    }).dollarsPerMatchHour;
    this.#ports.send({ game: this.#game, dollars, ...waited, errors });
  }
}
