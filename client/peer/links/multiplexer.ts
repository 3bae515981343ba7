import type { Clock } from "../../../src/runtime/ports.ts";
import { type Channel, LANES, type Lane, MAX_CHANNEL_MESSAGE_BYTES } from "./channel.ts";
import {
  CHANNEL_IDS_PER_END,
  CLOSE,
  FIRST_CHANNEL_ID,
  FRAME_HEADER_BYTES,
  MESSAGE,
  OPEN,
  OPEN_BODY_BYTES,
  PART,
  PART_BYTES,
  viewOf,
  withHeader,
} from "./frames.ts";
import {
  Allowance,
  CHANNEL_RATE,
  CHANNEL_WAIT_MS,
  MAX_CHANNELS_PER_END,
  MAX_HELD_BYTES,
  MAX_UNSENT_BYTES,
  MESSAGE_OVERHEAD_BYTES,
} from "./limits.ts";
import { LinkChannel } from "./link-channel.ts";
import type { PeerLink } from "./ports.ts";

export interface MultiplexerOwner {
  accepted(lane: Lane, term: number, channel: Channel): void;
  readonly refuse: (problem: string) => void;
  /** More is unsent than a link may hold. */
  overflowed(): void;
  /** Calls a listener, and reports what it throws. */
  readonly guard: (call: () => void) => void;
}

type Wire = Pick<PeerLink, "bufferedBytes" | "send" | "sendDatagram">;

/** A channel's id is in use until each end has sent CLOSE, so that no late frame reaches a newer channel. */
interface Slot {
  readonly channel: LinkChannel;
  hasSentClose: boolean;
  cancelWait?: () => void;
}

/** A channel that cannot be carried. It closes on a timer, so that its owner can listen first. */
export function stillbornChannel(clock: Clock, guard: MultiplexerOwner["guard"]): Channel {
  const ignore = (): void => {};
  const channel = new LinkChannel({
    bufferedBytes: () => 0,
    send: ignore,
    sendDatagram: ignore,
    close: ignore,
    refuse: ignore,
    hold: () => false,
    guard,
  });
  clock.setTimer(() => channel.end(), clock.now());
  return channel;
}

/** The channels of one link, from before it opens until it is lost. */
export class Multiplexer {
  readonly #clock: Clock;
  readonly #owner: MultiplexerOwner;
  /** The remainder of this end's ids, divided by two. */
  readonly #parity: number;
  readonly #slots = new Map<number, Slot>();
  readonly #accepts = new Allowance(CHANNEL_RATE);
  #wire: Wire | null = null;
  /** Frames that wait for the link to open. */
  #waiting: Uint8Array[] = [];
  #waitingBytes = 0;
  #heldBytes = 0;
  #idsTried = 0;
  /** The PARTs of one message. Nothing comes between them, so a link joins one message at a time. */
  #parts: Uint8Array[] = [];

  constructor(clock: Clock, isCaller: boolean, owner: MultiplexerOwner) {
    this.#clock = clock;
    this.#parity = isCaller ? 0 : 1;
    this.#owner = owner;
  }

  open(lane: Lane, term: number): Channel {
    const id = this.#countOpen(this.#parity) < MAX_CHANNELS_PER_END ? this.#takeId() : null;
    if (id === null) return stillbornChannel(this.#clock, this.#owner.guard);
    const slot = this.#addSlot(id);
    if (!this.#wire)
      slot.cancelWait = this.#clock.setTimer(() => this.#giveUp(id, slot), this.#clock.now() + CHANNEL_WAIT_MS);
    const body = new Uint8Array(OPEN_BODY_BYTES);
    body[0] = LANES.indexOf(lane);
    viewOf(body).setFloat64(1, term);
    this.#write(withHeader([OPEN, id], body));
    return slot.channel;
  }

  /** The link has opened. */
  start(wire: Wire): void {
    this.#wire = wire;
    for (const slot of this.#slots.values()) slot.cancelWait?.();
    this.#waitingBytes = 0;
    for (const frame of this.#waiting.splice(0)) wire.send(frame);
  }

  /** The link is gone, and every channel closes. */
  end(): void {
    const slots = [...this.#slots.values()];
    this.#slots.clear();
    this.#wire = null;
    this.#waiting = [];
    this.#waitingBytes = 0;
    this.#parts = [];
    for (const slot of slots) slot.cancelWait?.();
    for (const slot of slots) slot.channel.end();
  }

  receive(frame: Uint8Array): void {
    const problem = this.#read(frame);
    if (problem) this.#owner.refuse(problem);
  }

  /** A datagram can overtake its channel's OPEN, or outlive its CLOSE, so one for an unknown channel is dropped. */
  receiveDatagram(datagram: Uint8Array): void {
    this.#slots.get(datagram[0]!)?.channel.receiveDatagram(datagram.slice(1));
  }

  /** Returns the rule that the frame breaks, if any. */
  #read(frame: Uint8Array): string | void {
    if (frame.length < FRAME_HEADER_BYTES) return "a frame with no header";
    const kind = frame[0]!;
    const id = frame[1]!;
    const body = frame.subarray(FRAME_HEADER_BYTES);
    const isContent = kind === PART || kind === MESSAGE;
    if (this.#parts[0] && !(isContent && id === this.#parts[0][1])) return "a frame inside another's message";
    if (kind === OPEN) return this.#accept(id, body);
    const slot = this.#slots.get(id);
    if (!slot) return `a frame for channel ${id}, which is not open`;
    if (isContent) return this.#join(slot, frame);
    if (kind !== CLOSE || body.length > 0) return `a malformed frame of kind ${kind}`;
    this.#sendClose(id, slot);
    this.#slots.delete(id);
    slot.channel.end();
  }

  #accept(id: number, body: Uint8Array): string | void {
    const lane = LANES[body[0]!];
    const term = body.length === OPEN_BODY_BYTES ? viewOf(body).getFloat64(1) : NaN;
    if (!lane || !Number.isSafeInteger(term) || term < 0) return "a channel with no valid lane and term";
    if (id < FIRST_CHANNEL_ID || id % 2 === this.#parity || this.#slots.has(id)) return `a channel with the id ${id}`;
    if (this.#countOpen(id % 2) >= MAX_CHANNELS_PER_END) return `more than ${MAX_CHANNELS_PER_END} channels at once`;
    if (!this.#accepts.take(1, this.#clock.now())) return `more than ${CHANNEL_RATE.perSecond} channels a second`;
    this.#owner.accepted(lane, term, this.#addSlot(id).channel);
  }

  #join(slot: Slot, frame: Uint8Array): string | void {
    const bodyBytes = frame.length - FRAME_HEADER_BYTES;
    const totalBytes = this.#parts.length * PART_BYTES + bodyBytes;
    if (totalBytes > MAX_CHANNEL_MESSAGE_BYTES) return `a message of more than ${MAX_CHANNEL_MESSAGE_BYTES} bytes`;
    if (frame[0] === PART && bodyBytes !== PART_BYTES) return `a part of ${bodyBytes} bytes`;
    this.#parts.push(frame);
    if (frame[0] === PART) return;
    const message = new Uint8Array(totalBytes);
    for (const [index, part] of this.#parts.splice(0).entries())
      message.set(part.subarray(FRAME_HEADER_BYTES), index * PART_BYTES);
    slot.channel.receive(message);
  }

  #addSlot(id: number): Slot {
    const isCurrent = (): boolean => this.#slots.get(id) === slot;
    const channel = new LinkChannel({
      bufferedBytes: () => this.#unsentBytes,
      send: (bytes) => {
        let start = 0;
        for (; bytes.length - start > PART_BYTES && isCurrent(); start += PART_BYTES)
          this.#write(withHeader([PART, id], bytes.subarray(start, start + PART_BYTES)));
        if (isCurrent()) this.#write(withHeader([MESSAGE, id], bytes.subarray(start)));
      },
      sendDatagram: (bytes) => {
        this.#wire?.sendDatagram(withHeader([id], bytes));
        this.#checkUnsent();
      },
      close: () => isCurrent() && this.#sendClose(id, slot),
      refuse: this.#owner.refuse,
      hold: (bytes) => {
        if (this.#heldBytes + bytes > MAX_HELD_BYTES) return false;
        this.#heldBytes += bytes;
        return true;
      },
      guard: this.#owner.guard,
    });
    const slot: Slot = { channel, hasSentClose: false };
    this.#slots.set(id, slot);
    return slot;
  }

  #sendClose(id: number, slot: Slot): void {
    if (slot.hasSentClose) return;
    slot.hasSentClose = true;
    this.#write(withHeader([CLOSE, id]));
  }

  /** The link did not open in time for this channel. */
  #giveUp(id: number, slot: Slot): void {
    this.#slots.delete(id);
    this.#waiting = this.#waiting.filter((frame) => frame[1] !== id);
    this.#waitingBytes = this.#waiting.reduce((total, frame) => total + frame.length, 0);
    slot.channel.end();
  }

  get #unsentBytes(): number {
    return this.#wire?.bufferedBytes ?? this.#waitingBytes;
  }

  #write(frame: Uint8Array): void {
    if (this.#wire) {
      this.#wire.send(frame);
    } else {
      this.#waiting.push(frame);
      this.#waitingBytes += frame.length;
    }
    this.#checkUnsent();
  }

  #checkUnsent(): void {
    if (this.#unsentBytes + this.#waiting.length * MESSAGE_OVERHEAD_BYTES > MAX_UNSENT_BYTES) this.#owner.overflowed();
  }

  #countOpen(parity: number): number {
    return [...this.#slots].filter(([id, slot]) => id % 2 === parity && !slot.hasSentClose).length;
  }

  /** Ids are taken in rotation, so that a late datagram is long gone when its id is used again. */
  #takeId(): number | null {
    for (let tries = 0; tries < CHANNEL_IDS_PER_END; tries++) {
      const id = FIRST_CHANNEL_ID + this.#parity + 2 * (this.#idsTried++ % CHANNEL_IDS_PER_END);
      if (!this.#slots.has(id)) return id;
    }
    return null;
  }
}
