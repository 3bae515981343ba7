// The part of a client that differs by mode: how it learns the confirmed world, and how it predicts from there.
import type { BitReader } from "../codec/bits.ts";
import type { Packed } from "../codec/field-type.ts";
import type { TableLayout } from "../schema/layout.ts";
import type { AppliedInput } from "../simulation/input-queue.ts";
import type { Frame, Row } from "../world/frame.ts";
import type { Timeline } from "../world/timeline.ts";
import type { CheckWriter } from "./client-codec.ts";
import type { Header } from "./messages.ts";

/** An event or a spawn, which may be predicted first and confirmed later. */
export interface GameEffect {
  /** An event's place in the layout, or for a spawn the negative of its table's. */
  readonly kind: number;
  readonly tick: number;
  /** The tick of the input behind it; null for one that this client cannot have predicted. */
  readonly origin: number | null;
  /** An event's payload, or a spawn's id. */
  readonly value: Packed;
  /** Tells similar effects apart: the id of the entity whose `move` emitted an event, or in lockstep a description. */
  readonly source?: number | string;
  /** If that entity is itself only predicted: its real id is not known yet, but will be above this. */
  readonly sourceAbove?: number;
}

/** The effects and removals of the ticks that were just confirmed. */
export interface Progress {
  readonly effects: GameEffect[];
  readonly removals: [table: number, row: Row, reason: number][];
  /** The server's count of applied presses. It is set only once every tick that the count covers is confirmed. */
  pressesDone?: number;
  desync?: { readonly tick: number; readonly field: string };
}

export interface Replica {
  /** The confirmed frames. */
  readonly timeline: Timeline;
  /** The newest tick received. In lockstep the confirmed world may still be behind it. */
  readonly receivedTick: number;
  /** Whether this client predicts at all. */
  readonly canPredict: boolean;
  /** Whether the server waits for a packet from this client on every tick. */
  readonly sendsEveryTick?: boolean;
  receive(header: Header, body: BitReader | null): void;
  /**
   * Confirms the ticks received. A replica that must simulate them may stop at `drawnTick`, which is NaN while the
   * match is not ticking, or when it has run for long enough.
   */
  confirm(drawnTick: number): Progress | null;
  /** How far drawing can go on before `confirm` has more to do. A replica that confirms at once leaves it out. */
  ticksUntilDue?(drawnTick: number): number;
  predicts(table: TableLayout, owner: number): boolean;
  /** Starts predicting from the newest confirmed frame. */
  rollBack(): void;
  /** Predicts one more tick. `viewTick` is where the others are drawn. */
  predict(tick: number, input: AppliedInput, viewTick: number, effects: GameEffect[]): Frame;
  /** The state hashes that the next packet is to report. Only lockstep has any. */
  takeCheck?(): CheckWriter | null;
  /** Frees the game's engines, once the match is over for this client. */
  dispose(): void;
}
