// What a Lobby and a Ledger need from their host: a Durable Object, or a simulation on virtual time.
import type { Services } from "./services.ts";
import type { Sql } from "./storage/sql.ts";

export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Runs `callback` once after the delay, unless the object restarts first. Returns the function that cancels it. */
  setTimer(delayMs: number, callback: () => void): () => void;
}

export interface Alarm {
  /** When the alarm is set for. Null if there is none, or it is running now. */
  get(): Promise<number | null>;
  /** Replaces the object's one alarm. The host calls `alarm()` at that time or later, even after a restart. */
  set(atMs: number): Promise<void>;
}

export interface Entropy {
  /** An unguessable 32-bit unsigned integer. */
  uint32(this: void): number;
  /** An id that is unique for all time. */
  uuid(): string;
}

export interface Log {
  warn(message: string, error: unknown): void;
  error(message: string, error: unknown): void;
}

export interface MatchmakingPorts {
  readonly clock: Clock;
  readonly alarm: Alarm;
  readonly sql: Sql;
  readonly entropy: Entropy;
  readonly log: Log;
  readonly services: Services;
  /**
   * Restarts the object with the newest code, because a caller runs this other deploy. The caller then repeats its
   * call. It resolves only if a restart for that deploy has just been tried. A host with one version of the code omits it.
   */
  readonly restartFor?: (deploy: string) => Promise<void>;
}
