import type { Schedule, TickPermit } from "../../match/ports.ts";
import type { Scheduler } from "../../runtime/ports.ts";
import type { Alarm } from "./alarm.ts";

/** While a match ticks, each alarm sets the next one this far ahead. */
export const ALARM_EVERY_MS = 10_000;
/** Longer than the worst documented alarm delay, a minute, so that a late alarm does not pause play. */
export const LEASE_MS = 90_000;

/** `alarmAtMs` is when the alarm that grants or renews the lease is due. */
type Lease =
  | { readonly is: "none" }
  | { readonly is: "requested"; readonly alarmAtMs: number }
  | { readonly is: "held"; readonly alarmAtMs: number; readonly untilMs: number };

/**
 * Schedules a match in a Durable Object. Only an alarm starts its ticks or keeps them going: each alarm grants a lease,
 * under which ticks run on timers. A match that is not ticking has only an alarm, so that it can hibernate.
 */
export class AlarmLease implements Scheduler {
  readonly #alarm: Alarm;
  readonly #alarmPerTick: boolean;
  #isInAlarm = false;
  #lease: Lease = { is: "none" };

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
    if (this.#lease.is !== "held" || nowMs > this.#lease.untilMs) return "stop";
    return this.#alarmPerTick ? "wait" : "run";
  }

  plan({ clock, nextTickMs, deadlineMs, timerMs }: Schedule, nowMs: number): number {
    // A player who reconnects in a loop stops and starts the clock, and each start would move the alarm twice.
    const keepsLease = clock === "none" && !this.#isInAlarm && this.#alarm.movesTooOften(nowMs);
    const lease = (this.#lease = keepsLease ? this.#lease : this.#nextLease(clock, nowMs));
    this.#isInAlarm = false;
    if (clock === "none" || lease.is === "none") this.#alarm.ringBy(deadlineMs, nowMs);
    else this.#alarm.moveTo(lease.is === "held" && this.#alarmPerTick ? nextTickMs : lease.alarmAtMs, nowMs);
    // A timer costs no row, so a stranger's sockets cannot run up the bill. It also keeps waiting commands in memory.
    return clock === "running" && lease.is === "held" && !this.#alarmPerTick ? nextTickMs : timerMs;
  }

  #nextLease(clock: Schedule["clock"], nowMs: number): Lease {
    const lease = this.#lease;
    if (clock === "none") return { is: "none" };
    if (clock === "running")
      return this.#isInAlarm ? { is: "held", alarmAtMs: nowMs + ALARM_EVERY_MS, untilMs: nowMs + LEASE_MS } : lease;
    // An alarm that is still on its way will do. Otherwise ask for one now.
    return { is: "requested", alarmAtMs: lease.is === "none" || this.#isInAlarm ? nowMs + 1 : lease.alarmAtMs };
  }
}
