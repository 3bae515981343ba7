// What a page and its Web Worker say to each other. A match is named by a number that the worker gives it.
import type { Packed } from "../../src/core/codec/field-type.ts";
import type { ClientOptions, QueueStatus } from "../api/client.ts";
import type { Timing } from "../session/listeners.ts";
import type { RoomSummary, Stats, Status } from "../session/match-source.ts";
import type { SerializedError } from "./channel.ts";
import type { Tuning } from "./controls.ts";
import type { FramePatch } from "./frame-patch.ts";

/** An event, a reveal, a removal or a desync. A predicted event has a serial number, which a cancellation names. */
export type Notification =
  | readonly [topic: string, value: unknown, tick?: number, serial?: number]
  | readonly [topic: "remove", removal: unknown, timing: Timing]
  | readonly [topic: "cancel", serial: number];

/** Everything that has changed since the last update. */
export interface Update {
  /** On the worker's clock. */
  readonly sentAtMs: number;
  /** Only the fields that changed. The first update has them all. */
  readonly room: Partial<RoomSummary>;
  readonly status: Status;
  readonly error: SerializedError | null;
  readonly time: number;
  readonly stats: Stats;
  /** Confirmed frames, each coded against the one sent before it. */
  readonly frames: readonly (readonly [tick: number, delta: Uint8Array])[];
  /** The ticks at which the others and own entities are drawn at `atMs`. Null while nothing ticks. */
  readonly clock: {
    readonly atMs: number;
    /** Null while the dev tools have interpolation off. */
    readonly others: number | null;
    readonly own: number;
    /** The server's milliseconds in each of this device's. */
    readonly rate: number;
  } | null;
  /** The last two predicted ticks, each as a patch to the newest confirmed frame. */
  readonly predicted: { readonly tick: number; readonly frames: readonly [FramePatch, FramePatch] } | null;
  /** The entities whose key is not their id. */
  readonly keys: ReadonlyMap<number, number>;
  readonly notifications: readonly Notification[];
}

export interface JoinRequest {
  readonly method: "quickPlay" | "create" | "join" | "watch" | "queue";
  readonly game: string;
  readonly fingerprint: number;
  readonly code: string | undefined;
  readonly options: object;
  /** The page's stored items that a match's client reads, since a worker has no storage of its own. */
  readonly stored: readonly (readonly [key: string, text: string])[];
}

/** What the worker does for the page. */
export interface WorkerSide {
  configure(url: string, options: Pick<ClientOptions, "name" | "region">): void;
  /** Answers after the match's first update, and says whether the player already had the seat. */
  enter(request: number, join: JoinRequest): Promise<readonly [match: number, returning: boolean]>;
  abort(request: number): void;
  rematch(match: number): Promise<number>;
  command(match: number, index: number, payload: Packed): Promise<void>;
  setInput(match: number, changes: unknown): void;
  /** Sent once the task that pressed has ended, and so after that task's `setInput`. */
  press(match: number, index: number, tickOnScreen: number): void;
  /** The page has returned from a sleep or an outage. A worker gets none of the page's events. */
  checkLink(match: number): void;
  quit(match: number, givesUpSeat: boolean): void;
  /** Answers false if the worker does not serve the dev tools. */
  tune(match: number, tuning: Tuning): boolean;
  /** Says that the page has received `count` more updates, and whether it is hidden. */
  acknowledge(match: number, count: number, hidden: boolean): void;
  forget(match: number): void;
}

/** What the page does for the worker. */
export interface PageSide {
  token(): Promise<string>;
  store(key: string, text: string): void;
  queueStatus(request: number, status: QueueStatus): void;
  update(match: number, game: string, update: Update): void;
}
