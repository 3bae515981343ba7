import { messageOf } from "../../../src/core/errors.ts";
import { MAX_CHECKPOINT_BYTES, type PeerId } from "../../../src/core/protocol/peer/anchor-messages.ts";
import type { Carry } from "../../../src/match/carry/carry.ts";
import { encodeDispatch } from "../../../src/match/carry/dispatch.ts";
import type { Channel } from "../links/channel.ts";
import type { RoleContext } from "./role.ts";
import { NEEDS_STATE, decodeAnswer } from "./standby-messages.ts";

/** Past this, ticks wait and go together, so that a slow standby does not hold up its own snapshots for good. */
const MAX_BUFFERED_BYTES = 64 * 1024;
/** A channel that closed is opened again after this long. It is also the least time between two whole states. */
const RETRY_MS = 1000;

/** Streams the authority's ticks to its standby. The first message has the whole state, and the others only records. */
export class StandbyFeed {
  readonly peer: PeerId;
  readonly #context: RoleContext;
  readonly #carry: Carry;
  readonly #onAnswer: (number: number) => void;
  #channel: Channel | null = null;
  /** What the standby was last sent. Null while it needs the whole state. */
  #sent: { readonly tick: number; readonly roomJson: string } | null = null;
  #mayStartAtMs = 0;
  #hasAnswered = false;

  constructor(context: RoleContext, carry: Carry, peer: PeerId, onAnswer: (number: number) => void) {
    this.peer = peer;
    this.#context = context;
    this.#carry = carry;
    this.#onAnswer = onAnswer;
  }

  /** Whether the standby is known to be following. */
  get isLive(): boolean {
    return this.#hasAnswered;
  }

  /** Sends what is new. With a `number`, the standby answers once it has it. A final one has the whole state. */
  flush(number = 0, isFinal = false): void {
    const { clock, term } = this.#context;
    const carry = this.#carry;
    // The records that the standby lacks may have been forgotten since.
    const sent = this.#sent && this.#sent.tick >= carry.anchorTick && this.#sent.tick <= carry.tick ? this.#sent : null;
    if (!sent && !isFinal && clock.now() < this.#mayStartAtMs) return;
    const channel = (this.#channel ??= this.#open());
    if (channel.bufferedBytes > MAX_BUFFERED_BYTES && !isFinal) return;
    const roomJson = JSON.stringify(carry.progress);
    const room = roomJson !== sent?.roomJson;
    if (sent?.tick === carry.tick && !room && !number && !isFinal) return;
    const whole = !sent || isFinal;
    const checkpoint = carry.checkpoint({ state: whole, earlier: whole, room }, sent?.tick);
    const bytes = encodeDispatch({ term, number, isFinal, anchorTick: carry.anchorTick, checkpoint });
    if (!sent) this.#mayStartAtMs = clock.now() + RETRY_MS;
    this.#sent = bytes.length <= MAX_CHECKPOINT_BYTES ? { tick: carry.tick, roomJson } : null;
    if (this.#sent) channel.send(bytes);
  }

  close(): void {
    this.#channel?.close();
    this.#reset();
  }

  #open(): Channel {
    const channel = this.#context.links.open(this.peer, "standby", this.#context.term);
    channel.listen({
      message: (bytes) => {
        let number: number;
        try {
          number = decodeAnswer(bytes);
        } catch (error) {
          this.#reset();
          return channel.refuse(messageOf(error));
        }
        if (number === NEEDS_STATE) return void (this.#sent = null);
        this.#hasAnswered = true;
        this.#onAnswer(number);
      },
      datagram() {},
      closed: () => this.#reset(),
    });
    return channel;
  }

  #reset(): void {
    [this.#channel, this.#sent, this.#hasAnswered] = [null, null, false];
  }
}
