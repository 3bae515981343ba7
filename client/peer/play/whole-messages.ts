// Batches that repeat every unacknowledged message as it is: a player's packets, and a lockstep authority's records.
import { BitReader, BitWriter, malformed } from "../../../src/core/codec/bits.ts";
import type { Batch, BatchWriter } from "./batch.ts";

/** The exp-Golomb order of a message's length, which gives one byte to a length under 128. */
const LENGTH_ORDER = 7;

export class WholeMessageWriter implements BatchWriter {
  /** An input arrives about a tick early, and a record 8 ms before it is drawn, so the first repeat is still in time. */
  readonly repeatAfterMs = [8, 40] as const;
  readonly #messages: Uint8Array[] = [];

  add(message: Uint8Array): number {
    this.#messages.push(message);
    return message.length;
  }

  settle(count: number): void {
    this.#messages.splice(0, count);
  }

  encode(): Uint8Array {
    const out = new BitWriter();
    for (const message of this.#messages) {
      out.unsigned(message.length, LENGTH_ORDER);
      out.append(message);
    }
    return out.finish();
  }
}

/** Returns the batch's messages that follow number `received`. */
export function readWholeMessages({ base, last, content }: Batch, received: number): Uint8Array[] {
  const input = new BitReader(content);
  const messages = Array.from({ length: last - base }, () => input.take(input.unsigned(LENGTH_ORDER)));
  if (input.remainingBits > 0) malformed("A batch goes on past its end.");
  return messages.slice(received - base);
}
