import { numberOfRow } from "../core/formats/rows.ts";
import type { Write } from "../match/ports.ts";
import type { Storage } from "../runtime/ports.ts";
import type { VirtualClock } from "./virtual-clock.ts";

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

const REPEAT_AFTER_MS = 7;

/** What the platform's storage and alarm do to the object that they belong to. */
export interface PlatformListener {
  alarmFired(): void;
  /** A write was confirmed, and `onStored` must now run in the object. */
  confirmed(onStored: () => void): void;
  writeFailed(): void;
  erased(): void;
}

/** A Durable Object's storage and its one alarm, on virtual time. They outlive the object's memory. */
export class VirtualPlatform implements Storage {
  readonly rows = new Map<string, Uint8Array>();
  readonly faults: Faults;
  readonly #clock: VirtualClock;
  readonly #listener: PlatformListener;
  #alarmAtMs: number | null = null;
  #rowsWritten = 0;
  #mostStoredBytes = 0;
  /** The write in flight, and the alarm as it was before it. The platform loses or keeps the two together. */
  #unconfirmed: { readonly write: Write; readonly alarmAtMs: number; onStored(): void; cancel(): void } | null = null;
  #cancelAlarm = (): void => {};

  constructor(clock: VirtualClock, listener: PlatformListener) {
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
    this.#clock = clock;
    this.#listener = listener;
  }

  get alarmAtMs(): number | null {
    return this.#alarmAtMs;
  }

  /** Each setting of the alarm counts as one, as it does on the bill. */
  get rowsWritten(): number {
    return this.#rowsWritten;
  }

  get storedBytes(): number {
    return [...this.rows.values()].reduce((total, row) => total + row.length, 0);
  }

  get mostStoredBytes(): number {
    return this.#mostStoredBytes;
  }

  get isWriting(): boolean {
    return this.#unconfirmed !== null;
  }

  get unconfirmedWrite(): Write | undefined {
    return this.#unconfirmed?.write;
  }

  write(write: Write, onStored: () => void): void {
    const cancel = this.#clock.at(this.#clock.nowMs + this.faults.writeMs, () => this.settleWrite());
    // With no alarm set, one is running now, and the platform would run it again.
    this.#unconfirmed = { write, alarmAtMs: this.#alarmAtMs ?? this.#clock.nowMs, onStored, cancel };
  }

  /** Confirms the write in flight now, or fails it if that fault is planned. */
  settleWrite(): void {
    const unconfirmed = this.#unconfirmed!;
    if (this.faults.failedWrites > 0) {
      this.faults.failedWrites--;
      return this.#listener.writeFailed();
    }
    this.interruptWrite(true);
    this.#listener.confirmed(() => unconfirmed.onStored());
  }

  /** Ends the write in flight without telling the object. Unless it had `landed`, it is lost. */
  interruptWrite(landed: boolean): void {
    if (!this.#unconfirmed) return;
    const { write, alarmAtMs } = this.#unconfirmed;
    this.#unconfirmed.cancel();
    this.#unconfirmed = null;
    if (!landed) {
      this.#alarmAtMs = alarmAtMs;
      return this.#scheduleAlarm();
    }
    for (const [key, bytes] of write.put) this.rows.set(key, bytes);
    for (const key of write.delete) this.rows.delete(key);
    const { deleteBefore } = write;
    const old = deleteBefore ? [...this.rows.keys()].filter((key) => numberOfRow(key) < deleteBefore) : [];
    for (const key of old) this.rows.delete(key);
    this.#rowsWritten += write.put.size + write.delete.length + old.length;
    this.#mostStoredBytes = Math.max(this.#mostStoredBytes, this.storedBytes);
  }

  erase(): void {
    this.#listener.erased();
    this.#rowsWritten += this.rows.size;
    this.rows.clear();
    this.setAlarm(null);
  }

  setAlarm(atMs: number | null): void {
    if (atMs !== null || this.#alarmAtMs !== null) this.#rowsWritten++;
    this.#alarmAtMs = atMs;
    this.#scheduleAlarm();
  }

  #scheduleAlarm(): void {
    this.#cancelAlarm();
    const firesAtMs = (this.#alarmAtMs ?? Infinity) + this.faults.alarmDelayMs;
    if (firesAtMs === Infinity) return;
    const fire = (): void => this.#listener.alarmFired();
    this.#cancelAlarm = this.#clock.at(firesAtMs, () => {
      this.#alarmAtMs = null;
      if (this.faults.repeatAlarms) this.#clock.at(this.#clock.nowMs + REPEAT_AFTER_MS, fire);
      fire();
    });
  }
}
