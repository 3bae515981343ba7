import { fail } from "../../../src/core/errors.ts";
import { type Channel, type ChannelListener, MAX_CHANNEL_MESSAGE_BYTES, MAX_DATAGRAM_BYTES } from "./channel.ts";
import { MESSAGE_OVERHEAD_BYTES } from "./limits.ts";

/** What a channel needs from its link. */
export interface ChannelCarrier {
  bufferedBytes(): number;
  send(bytes: Uint8Array): void;
  sendDatagram(bytes: Uint8Array): void;
  close(): void;
  refuse(problem: string): void;
  /** Reserves room for messages that wait for `listen`, or gives it back if negative. False when there is none. */
  hold(bytes: number): boolean;
  /** Calls a listener, and reports what it throws. */
  guard(call: () => void): void;
}

/** One end of a channel. It holds what comes until someone listens. */
export class LinkChannel implements Channel {
  readonly #carrier: ChannelCarrier;
  /** An "ended" channel carries nothing more, and its listener has yet to hear so. */
  #state: "open" | "ended" | "closed" = "open";
  #listener: ChannelListener | null = null;
  /** Null once the listener has caught up. */
  #held: Uint8Array[] | null = [];
  #heldBytes = 0;

  constructor(carrier: ChannelCarrier) {
    this.#carrier = carrier;
  }

  get bufferedBytes(): number {
    return this.#carrier.bufferedBytes();
  }

  listen(listener: ChannelListener): void {
    if (this.#listener) fail("bad_value", "This channel has a listener already. Call listen once.");
    this.#listener = listener;
    for (const bytes of this.#held ?? []) {
      if (this.#state !== "closed") this.#carrier.guard(() => listener.message(bytes));
    }
    this.#release();
    this.#announceEnd();
  }

  send(bytes: Uint8Array): void {
    checkSize("message", bytes, MAX_CHANNEL_MESSAGE_BYTES);
    if (this.#state === "open") this.#carrier.send(bytes);
  }

  sendDatagram(bytes: Uint8Array): void {
    checkSize("datagram", bytes, MAX_DATAGRAM_BYTES);
    if (this.#state === "open") this.#carrier.sendDatagram(bytes);
  }

  close(): void {
    const wasOpen = this.#state === "open";
    this.#state = "closed";
    this.#release();
    if (wasOpen) this.#carrier.close();
  }

  refuse(problem: string): void {
    this.close();
    this.#carrier.refuse(problem);
  }

  receive(bytes: Uint8Array): void {
    if (this.#state !== "open") return;
    if (!this.#held) return this.#carrier.guard(() => this.#listener!.message(bytes));
    const cost = bytes.length + MESSAGE_OVERHEAD_BYTES;
    if (this.#carrier.hold(cost)) {
      this.#heldBytes += cost;
      this.#held.push(bytes);
    } else {
      this.end();
      this.#carrier.close();
    }
  }

  receiveDatagram(bytes: Uint8Array): void {
    if (this.#state === "open" && !this.#held) this.#carrier.guard(() => this.#listener!.datagram(bytes));
  }

  /** Nothing more will come. The listener hears so after the messages that are held. */
  end(): void {
    if (this.#state === "open") this.#state = "ended";
    if (!this.#held) this.#announceEnd();
  }

  #announceEnd(): void {
    if (this.#state !== "ended") return;
    this.#state = "closed";
    this.#carrier.guard(() => this.#listener!.closed());
  }

  #release(): void {
    this.#carrier.hold(-this.#heldBytes);
    this.#heldBytes = 0;
    this.#held = null;
  }
}

function checkSize(what: string, { length }: Uint8Array, maxBytes: number): void {
  if (length > maxBytes) fail("bad_value", `A channel's ${what} may have ${maxBytes} bytes, not ${length}. Split it.`);
}
