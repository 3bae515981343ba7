import type { Schedule, TickPermit } from "../../match/ports.ts";
import type { Scheduler } from "../../runtime/ports.ts";
import type { Alarm } from "./alarm.ts";

/** While a match ticks, each alarm sets the next one this far ahead. */
export const ALARM_EVERY_MS = 10_000;
/** Longer than the worst documented alarm delay, a minute, so that a late alarm does not pause play. */
export const LEASE_MS = 90_000;

/**
 * Schedules a match in a Durable Object. Only an alarm starts its ticks or keeps them going: each alarm grants a lease,
 * under which ticks run on timers. A match that is not ticking has only an alarm, so that it can hibernate.
 */
export class AlarmLease implements Scheduler {
  readonly #alarm: Alarm;
  readonly #alarmPerTick: boolean;
  #isInAlarm = false;
  #leaseUntilMs = -Infinity;
  /** When the alarm that starts or renews the lease is due. Null while the match wants no ticks. */
  #renewAtMs: number | null = null;

  /** With `alarmPerTick`, every tick is its own alarm. */
  constructor(alarm: Alarm, alarmPerTick: boolean) {
    this.#alarm = alarm;
    this.#alarmPerTick = alarmPerTick;
  }

  alarmFired(): void {
    this.#alarm.fired();
    this.#isInAlarm = true;
  }

  permit(nowMs: number): TickPermit {
    if (this.#isInAlarm) return "run";
    if (nowMs > this.#leaseUntilMs) return "stop";
    return this.#alarmPerTick ? "wait" : "run";
  }

  plan({ clock, nextTickMs, deadlineMs, helloDeadlineMs }: Schedule, nowMs: number): number {
    const isRunning = clock === "running";
    if (!isRunning) this.#leaseUntilMs = -Infinity;
    else if (this.#isInAlarm) [this.#leaseUntilMs, this.#renewAtMs] = [nowMs + LEASE_MS, nowMs + ALARM_EVERY_MS];
    if (clock === "none" || (!isRunning && this.#isInAlarm)) this.#renewAtMs = null;
    this.#isInAlarm = false;

    const ticksByAlarm = isRunning && this.#alarmPerTick;
    if (clock === "none") this.#alarm.moveTo(deadlineMs, nowMs);
    else this.#alarm.moveTo(ticksByAlarm ? nextTickMs : (this.#renewAtMs ??= nowMs + 1), nowMs);
    // The wait for a hello is a timer, so that a stranger's sockets cannot cause billed writes of the alarm.
    return isRunning && !ticksByAlarm ? nextTickMs : helloDeadlineMs;
  }
}
