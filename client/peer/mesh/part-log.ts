import { malformed } from "../../../src/core/codec/bits.ts";
import { MAX_HELD_BYTES } from "../../../src/match/mesh/limits.ts";

export interface HeldPart {
  readonly bytes: Uint8Array;
  /** When this page made it or got it. */
  readonly atMs: number;
}

/** One author's parts, by tick. They arrive in any order and from anyone, and are kept until nobody can lack them. */
export class PartLog {
  readonly #parts = new Map<number, HeldPart>();
  #forgottenTick: number;
  #completeTick: number;
  #bytes = 0;

  constructor(startTick: number) {
    this.#forgottenTick = this.#completeTick = startTick;
  }

  /** Every part up to this tick has come. */
  get completeTick(): number {
    return this.#completeTick;
  }

  get heldBytes(): number {
    return this.#bytes;
  }

  at(tick: number): HeldPart | undefined {
    return this.#parts.get(tick);
  }

  /** Takes a part that is new. Throws `"bad_message"` if the log is full. */
  add(tick: number, bytes: Uint8Array, atMs: number): void {
    if (this.#bytes + bytes.length > MAX_HELD_BYTES)
      malformed(`One member's recent parts take over ${MAX_HELD_BYTES} bytes.`);
    this.#parts.set(tick, { bytes, atMs });
    this.#bytes += bytes.length;
    while (this.#parts.has(this.#completeTick + 1)) this.#completeTick++;
  }

  forgetUpTo(tick: number): void {
    while (this.#forgottenTick < tick) {
      this.#bytes -= this.#parts.get(++this.#forgottenTick)!.bytes.length;
      this.#parts.delete(this.#forgottenTick);
    }
  }
}
