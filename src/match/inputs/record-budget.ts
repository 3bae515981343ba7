import type { Packed } from "../../core/codec/field-type.ts";
import type { StoredRoom } from "../../core/formats/stored-room.ts";
import { treeBytes } from "../../core/formats/tree-size.ts";
import type { Seat } from "../room/seat.ts";

/** A sixth of a replay. A seat that has recorded less than this is never held back, however fast it sent it. */
const BURST_BYTES = 4_000_000;
/** 2 KB a second: ten lines of chat, or a pen that never stops. */
const BYTES_A_MS = 2;
const BURST_MS = BURST_BYTES / BYTES_A_MS;
/** A held input this small is free on every tick. Two sticks and two angles take a third of it. */
const FREE_INPUT_BYTES = 64;
/** A command's seat and index. */
const COMMAND_OVERHEAD_BYTES = 3;
/** A match hibernates after this long, so a bucket that refills sooner need not be stored. */
const STORED_FROM_MS = 10_000;

type StoredPart = Pick<StoredRoom, "recordBudgets">;

type Holder = Pick<Seat, "number" | "player">;
/** When a bucket will be full again. If it was overdrawn: by whom, and how long that takes to repay. */
type Bucket = readonly [fullAtMs: number, debtor?: string, debtMs?: number];

export function commandCost(payload: Packed): number {
  return COMMAND_OVERHEAD_BYTES + treeBytes(payload);
}

export function inputCost(values: Packed): number {
  return Math.max(0, treeBytes(values) - FREE_INPUT_BYTES);
}

/**
 * How many bytes each seat may add to the replay, so that one cannot crowd out the others: a token bucket. It goes by the
 * seat's number, so that leaving and joining again does not refill it. Only a debt stays with its player.
 */
export class RecordBudget {
  readonly #buckets: Map<number, Bucket>;

  constructor({ recordBudgets = [] }: StoredPart) {
    this.#buckets = new Map(recordBudgets.map(([seat, ...bucket]) => [seat, bucket]));
  }

  /** From when that seat may record something. */
  allowsAtMs(seat: Holder): number {
    return Math.ceil(this.#fullAtMs(seat) - BURST_MS);
  }

  /** It is negative while the seat must wait. */
  bytesLeft(seat: Holder, nowMs: number): number {
    return Math.min(BURST_BYTES, (nowMs - this.allowsAtMs(seat)) * BYTES_A_MS);
  }

  spend(seat: Holder, bytes: number, nowMs: number): void {
    if (bytes <= 0) return;
    const fullAtMs = Math.max(nowMs, this.#fullAtMs(seat)) + bytes / BYTES_A_MS;
    const debtMs = Math.ceil(fullAtMs - nowMs - BURST_MS);
    this.#buckets.set(seat.number, debtMs > 0 ? [fullAtMs, seat.player!, debtMs] : [fullAtMs]);
  }

  toStored(nowMs: number): StoredPart {
    const kept = [...this.#buckets].filter(([, [fullAtMs]]) => fullAtMs > nowMs + STORED_FROM_MS);
    return kept.length > 0 ? { recordBudgets: kept.map(([seat, bucket]) => [seat, ...bucket]) } : {};
  }

  #fullAtMs({ number, player }: Holder): number {
    const [fullAtMs, debtor, debtMs = 0] = this.#buckets.get(number) ?? [-Infinity];
    return player === debtor ? fullAtMs : fullAtMs - debtMs;
  }
}
