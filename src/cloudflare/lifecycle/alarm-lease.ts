import type { Schedule, TickPermit } from "../../match/ports.ts";
import type { Scheduler } from "../../runtime/ports.ts";
import type { Alarm } from "./alarm.ts";

/** While a match ticks, each alarm sets the next one this far ahead. */
export const ALARM_EVERY_MS = 10_000;
/** Longer than the worst documented alarm delay, a minute, so that a late alarm does not pause play. */
export const LEASE_MS = 90_000;

/**
 * `alarmAtMs` is when the alarm that grants or renews the lease is due. A lease is `"requested"` when the last one ran out,
 * or every tick is an alarm. Otherwise it is granted at once, and holds `fromMs`.
 */
type Lease =
  | { readonly is: "none" }
  | { readonly is: "requested"; readonly alarmAtMs: number }
  | { readonly is: "held"; readonly alarmAtMs: number; readonly fromMs: number };

function heldFrom(fromMs: number): Lease {
  return { is: "held", alarmAtMs: fromMs + ALARM_EVERY_MS, fromMs };
}

/**
 * Schedules a match in a Durable Object. Its ticks run on timers, under a lease. The first is granted at once, and
 * only alarms renew it. A match that is not ticking has only an alarm, so that it can hibernate.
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
    if (this.#lease.is !== "held" || nowMs > this.#lease.fromMs + LEASE_MS) return "stop";
    return this.#alarmPerTick || nowMs < this.#lease.fromMs ? "wait" : "run";
  }

  plan({ clock, nextTickMs, deadlineMs, timerMs }: Schedule, nowMs: number): number {
    // A player who reconnects in a loop stops and starts the clock, and each start would move the alarm twice.
    const keepsLease = clock === "none" && !this.#isInAlarm && this.#alarm.movesTooOften(nowMs);
    const lease = (this.#lease = keepsLease ? this.#lease : this.#nextLease(clock, nowMs));
    this.#isInAlarm = false;
    if (clock === "none" || lease.is === "none") this.#alarm.ringBy(deadlineMs, nowMs);
    else this.#alarm.moveTo(lease.is === "held" && this.#alarmPerTick ? nextTickMs : lease.alarmAtMs, nowMs);
    // A timer costs no row, so a stranger's sockets cannot run up the bill. It also keeps waiting commands in memory.
    if (clock === "none" || lease.is !== "held" || this.#alarmPerTick) return timerMs;
    return clock === "running" ? nextTickMs : lease.fromMs;
  }

  #nextLease(clock: Schedule["clock"], nowMs: number): Lease {
    const lease = this.#lease;
    if (clock === "none") return { is: "none" };
    if (clock === "running") return this.#isInAlarm ? heldFrom(nowMs) : lease;
    if (!this.#alarmPerTick) {
      if (lease.is === "none" || this.#isInAlarm) return heldFrom(Math.ceil(nowMs + 1));
      if (lease.is === "held" && nowMs <= lease.fromMs + LEASE_MS) return lease;
    }
    // An alarm that is still on its way will do. Otherwise ask for one now.
    return { is: "requested", alarmAtMs: lease.is === "none" || this.#isInAlarm ? nowMs + 1 : lease.alarmAtMs };
  }
}
