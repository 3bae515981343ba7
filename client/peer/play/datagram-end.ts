import { BitReader, BitWriter, malformed } from "../../../src/core/codec/bits.ts";
import { messageOf } from "../../../src/core/errors.ts";
import { CLOSE_CODES } from "../../../src/core/protocol/close-codes.ts";
import type { Clock } from "../../../src/runtime/ports.ts";
import { type Channel, MAX_CHANNEL_MESSAGE_BYTES } from "../links/channel.ts";
import { BatchSender } from "./batch-sender.ts";
import {
  type Batch,
  type BatchReader,
  type BatchWriter,
  Reassembler,
  decodeDatagram,
  readBatch,
  writeBatch,
} from "./batch.ts";
import type { PlayEnd, PlayListener } from "./ends.ts";

// The first byte of a message on the reliable side.
const BATCH = 0;
const TEXT = 1;
const CLOSE = 2;

/** The WebSocket standard's code for a connection that was lost. */
const ABNORMAL_CLOSURE = 1006;
/** Bounds a ping, a pong and the reason for a close. A WebSocket's own reason has at most 123 bytes. */
const MAX_TEXT_LENGTH = 256;

function readText(input: BitReader): string {
  const length = input.unsigned(3);
  // A UTF-16 code unit takes up to three bytes.
  return length > 3 * MAX_TEXT_LENGTH ? malformed(`A text has ${length} bytes.`) : input.text(length);
}

/**
 * One end of a socket over a channel. Binary messages travel in batches, each of which covers all that the other end has
 * not acknowledged. So any batch that arrives makes up for those that did not, and nothing waits for a lost datagram.
 */
export class DatagramEnd implements PlayEnd {
  readonly #channel: Channel;
  readonly #sender: BatchSender;
  readonly #reader: BatchReader;
  readonly #listener: PlayListener;
  readonly #reassembler = new Reassembler();
  #isOpen = true;
  #received = 0;
  /** The newest batch whose base is still on its way on the reliable side. */
  #early: Batch | null = null;

  constructor(channel: Channel, clock: Clock, writer: BatchWriter, reader: BatchReader, listener: PlayListener) {
    this.#channel = channel;
    this.#reader = reader;
    this.#listener = listener;
    this.#sender = new BatchSender(channel, clock, writer, (batch) =>
      this.#sendReliably(BATCH, (out) => writeBatch(out, batch)),
    );
    channel.listen({
      message: (bytes) => this.#guard(() => this.#readMessage(bytes)),
      datagram: (bytes) => this.#guard(() => this.#readDatagram(bytes)),
      closed: () => this.#finish(ABNORMAL_CLOSURE, ""),
    });
  }

  send(data: Uint8Array | string): void {
    if (!this.#isOpen) return;
    if (typeof data === "string") this.#sendReliably(TEXT, (out) => out.text(data.slice(0, MAX_TEXT_LENGTH)));
    else this.#sender.add(data);
  }

  close(code: number, reason: string): void {
    if (this.#isOpen) this.#sender.flush();
    this.#sendClose(code, reason);
    this.#stop();
  }

  #sendClose(code: number, reason: string): void {
    if (!this.#isOpen) return;
    this.#sendReliably(CLOSE, (out) => {
      out.bits(code, 16);
      out.text(reason.slice(0, MAX_TEXT_LENGTH));
    });
    this.#channel.close();
  }

  #sendReliably(kind: number, write: (out: BitWriter) => void): void {
    const out = new BitWriter();
    out.bits(kind, 8);
    write(out);
    const bytes = out.finish();
    if (bytes.length <= MAX_CHANNEL_MESSAGE_BYTES) return this.#channel.send(bytes);
    const reason = `A message of ${bytes.length} bytes is too large for a direct link.`;
    this.#sendClose(CLOSE_CODES.too_slow, reason);
    this.#finish(CLOSE_CODES.too_slow, reason);
  }

  /** Whatever the other page's bytes cause to be thrown, here or in the listener, ends this channel and nothing else. */
  #guard(read: () => void): void {
    try {
      if (this.#isOpen) read();
    } catch (error) {
      if (this.#isOpen) this.#channel.refuse(`play that cannot be read (${messageOf(error)})`);
      this.#finish(ABNORMAL_CLOSURE, messageOf(error));
    }
  }

  #readMessage(bytes: Uint8Array): void {
    const input = new BitReader(bytes);
    const kind = input.bits(8);
    if (kind === TEXT) return this.#listener.message(readText(input));
    if (kind === CLOSE) {
      const [code, reason] = [input.bits(16), readText(input)];
      this.#channel.close();
      return this.#finish(code, reason);
    }
    if (kind !== BATCH) malformed(`A message cannot start with ${kind}.`);
    const batch = readBatch(input);
    if (batch.base > this.#received) malformed(`A batch follows message ${batch.base}, which was never sent.`);
    this.#take(batch);
  }

  #readDatagram(bytes: Uint8Array): void {
    const { acknowledged, fragment } = decodeDatagram(bytes);
    this.#sender.confirm(acknowledged);
    if (!fragment) return;
    const batch = fragment.last > this.#received && this.#reassembler.add(fragment);
    if (batch) this.#take(batch);
    // A repeat is acknowledged too, since it may mean that the last acknowledgement was lost.
    if (this.#isOpen) this.#sender.acknowledge(this.#received);
  }

  #take(batch: Batch): void {
    if (batch.last <= this.#received) return;
    if (batch.base > this.#received) {
      if (batch.last > (this.#early?.last ?? 0)) this.#early = batch;
      return;
    }
    const messages = this.#reader.read(batch, this.#received);
    this.#received = batch.last;
    for (const message of messages) if (this.#isOpen) this.#listener.message(message);
    const early = this.#early;
    this.#early = null;
    if (early && this.#isOpen) this.#take(early);
  }

  #stop(): void {
    this.#isOpen = false;
    this.#sender.stop();
  }

  #finish(code: number, reason: string): void {
    if (!this.#isOpen) return;
    this.#stop();
    this.#listener.close(code, reason);
  }
}
