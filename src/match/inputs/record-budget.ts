import type { Packed } from "../../core/codec/field-type.ts";
import type { StoredRoom } from "../../core/formats/stored-room.ts";
import { treeBytes } from "../../core/formats/tree-size.ts";

/** A sixth of a replay. A seat that has recorded less than this is never held back, however fast it sent it. */
const BURST_BYTES = 4_000_000;
/** 2 KB a second: ten lines of chat, or a pen that never stops. */
const BYTES_A_MS = 2;
/** A held input this small is free on every tick. Two sticks and two angles take a third of it. */
const FREE_INPUT_BYTES = 64;
/** A command's seat and index. */
const COMMAND_OVERHEAD_BYTES = 3;
/** A match hibernates after this long, so a bucket that refills sooner need not be stored. */
const STORED_FROM_MS = 10_000;

type StoredPart = Pick<StoredRoom, "recordBudgets">;

export function commandCost(payload: Packed): number {
  return COMMAND_OVERHEAD_BYTES + treeBytes(payload);
}

export function inputCost(values: Packed): number {
  return Math.max(0, treeBytes(values) - FREE_INPUT_BYTES);
}

/**
 * How many bytes each seat may add to the replay, so that one cannot crowd out the others: a token bucket. It goes by the
 * seat's number, so that leaving and joining again does not refill it.
 */
export class RecordBudget {
  /** When each bucket will be full again. */
  readonly #fullAtMs: Map<number, number>;

  constructor({ recordBudgets }: StoredPart) {
    this.#fullAtMs = new Map(recordBudgets);
  }

  /** From when that seat may record something. */
  allowsAtMs(seat: number): number {
    return Math.ceil((this.#fullAtMs.get(seat) ?? -Infinity) - BURST_BYTES / BYTES_A_MS);
  }

  /** It is negative while the seat must wait. */
  bytesLeft(seat: number, nowMs: number): number {
    return Math.min(BURST_BYTES, (nowMs - this.allowsAtMs(seat)) * BYTES_A_MS);
  }

  spend(seat: number, bytes: number, nowMs: number): void {
    if (bytes > 0) this.#fullAtMs.set(seat, Math.max(nowMs, this.#fullAtMs.get(seat) ?? nowMs) + bytes / BYTES_A_MS);
  }

  toStored(nowMs: number): StoredPart {
    const recordBudgets = [...this.#fullAtMs].filter(([, fullAtMs]) => fullAtMs > nowMs + STORED_FROM_MS);
    return recordBudgets.length > 0 ? { recordBudgets } : {};
  }
}
