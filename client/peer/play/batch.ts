// Each end numbers its messages from 1. A batch takes the other end from one of those numbers to a later one.
// docs/peer-protocol.md gives the bits.
import { BitReader, BitWriter, malformed } from "../../../src/core/codec/bits.ts";
import { MAX_DATAGRAM_BYTES } from "../links/channel.ts";

/** Two seconds at the highest tick rate, by when the match's own flow control has paused the stream. */
export const MAX_BATCH_MESSAGES = 256;
/** At 5% loss, nearly half of the batches with this many fragments still arrive whole. */
export const MAX_FRAGMENTS = 16;
/** A datagram's header takes at most 30 bytes, even with message numbers of 2^48. */
export const FRAGMENT_BYTES = MAX_DATAGRAM_BYTES - 30;
/** Reordering mixes the fragments of a few batches. An older batch is overtaken by then. */
const MAX_PARTIAL_BATCHES = 4;
/** The exp-Golomb order of message numbers. */
const NUMBER_ORDER = 10;

export interface Batch {
  /** The receiver needs every message up to this one before it can read the batch. */
  readonly base: number;
  /** The newest message that the batch covers. */
  readonly last: number;
  readonly content: Uint8Array;
}

/** Holds one end's messages until the other end is sure to have them, and codes them as a batch's content. */
export interface BatchWriter {
  /** How long to wait for a newer message before sending the same batch again: the first time, and from then on. */
  readonly repeatAfterMs: readonly [first: number, later: number];
  /** Returns how many of its bytes every batch will repeat, or Infinity if it must go on the reliable side. */
  add(message: Uint8Array): number;
  /** Forgets the oldest `count` messages, and makes the last of them the base. */
  settle(count: number): void;
  encode(): Uint8Array;
}

export interface BatchReader {
  /** Returns the protocol's messages that follow number `received`. It throws if the batch is malformed. */
  read(batch: Batch, received: number): Uint8Array[];
}

export interface Fragment extends Batch {
  readonly index: number;
  readonly count: number;
}

export interface Datagram {
  /** The sender has every message up to this one. */
  readonly acknowledged: number;
  readonly fragment: Fragment | null;
}

export function writeBatch(out: BitWriter, { base, last, content }: Batch): void {
  out.unsigned(base, NUMBER_ORDER);
  out.unsigned(last - base - 1, 2);
  out.append(content);
}

/** The content is all that is left of the input. */
export function readBatch(input: BitReader): Batch {
  const base = input.unsigned(NUMBER_ORDER);
  const count = input.unsigned(2) + 1;
  if (count > MAX_BATCH_MESSAGES) malformed(`A batch has ${count} messages, over the limit of ${MAX_BATCH_MESSAGES}.`);
  return { base, last: base + count, content: input.take(input.remainingBits >> 3) };
}

export function encodeDatagram({ acknowledged, fragment }: Datagram): Uint8Array {
  const out = new BitWriter();
  out.unsigned(acknowledged, NUMBER_ORDER);
  out.unsigned(fragment?.count ?? 0);
  if (fragment) {
    out.unsigned(fragment.index);
    writeBatch(out, fragment);
  }
  return out.finish();
}

export function decodeDatagram(bytes: Uint8Array): Datagram {
  if (bytes.length > MAX_DATAGRAM_BYTES) malformed(`A datagram has ${bytes.length} bytes.`);
  const input = new BitReader(bytes);
  const acknowledged = input.unsigned(NUMBER_ORDER);
  const count = input.unsigned();
  if (count === 0) return { acknowledged, fragment: null };
  const index = input.unsigned();
  if (count > MAX_FRAGMENTS || index >= count) malformed(`There is no fragment ${index} of ${count}.`);
  return { acknowledged, fragment: { ...readBatch(input), index, count } };
}

export function fragmentsOf(batch: Batch): Fragment[] {
  const count = Math.ceil(batch.content.length / FRAGMENT_BYTES);
  return Array.from({ length: count }, (_, index) => {
    const content = batch.content.subarray(index * FRAGMENT_BYTES, (index + 1) * FRAGMENT_BYTES);
    return { ...batch, content, index, count };
  });
}

/** Joins fragments. A batch has the same bytes each time that it is sent, so a repeat can fill the gaps of the first. */
export class Reassembler {
  readonly #partial = new Map<string, (Uint8Array | null)[]>();

  /** Returns the batch once it is whole. */
  add(fragment: Fragment): Batch | null {
    const { base, last, index, count, content } = fragment;
    if (count === 1) return fragment;
    const key = `${base} ${last} ${count}`;
    const parts = this.#partial.get(key) ?? Array.from({ length: count }, () => null);
    parts[index] = content;
    this.#partial.set(key, parts);
    if (this.#partial.size > MAX_PARTIAL_BATCHES) this.#partial.delete(this.#partial.keys().next().value!);
    if (parts.includes(null)) return null;
    this.#partial.delete(key);
    const out = new BitWriter();
    for (const part of parts) out.append(part!);
    return { base, last, content: out.finish() };
  }
}
