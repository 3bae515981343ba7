// What one link may hold and take in.
import { MAX_CHANNEL_MESSAGE_BYTES } from "./channel.ts";

/** The channels that one end may have open. Three lanes need three, and a few more while terms overlap. */
export const MAX_CHANNELS_PER_END = 16;
/** The messages that wait for `listen`, on all of a link's channels. A channel that would pass it closes. */
export const MAX_HELD_BYTES = 2 * MAX_CHANNEL_MESSAGE_BYTES;
/** What a waiting message costs besides its bytes, so that empty ones are bounded too. */
export const MESSAGE_OVERHEAD_BYTES = 128;
/** A link with more than this unsent is lost. Chromium's data channels fail at 16 MB. */
export const MAX_UNSENT_BYTES = 3 * MAX_CHANNEL_MESSAGE_BYTES;
/** How long a channel waits for its link: enough for a first attempt to fail and a second to succeed. */
export const CHANNEL_WAIT_MS = 10_000;

export interface Rate {
  readonly perSecond: number;
  readonly burst: number;
}

/** A 128 Hz game sends a few hundred a second. A stall delivers its backlog at once, so the burst holds many seconds. */
export const PACKET_RATE: Rate = { perSecond: 4000, burst: 20_000 };
/** Several of the largest checkpoints each second. */
export const BYTE_RATE: Rate = { perSecond: 8 * 1024 * 1024, burst: 32 * 1024 * 1024 };
/** Each new channel can cost its owner a whole state. */
export const CHANNEL_RATE: Rate = { perSecond: 20, burst: 200 };
/** Each call costs an RTCPeerConnection, of which a page may have only a few hundred. */
export const CALL_RATE: Rate = { perSecond: 1, burst: 10 };

/** A token bucket. */
export class Allowance {
  readonly #rate: Rate;
  #left: number;
  #atMs = -Infinity;

  constructor(rate: Rate) {
    this.#rate = rate;
    this.#left = rate.burst;
  }

  /** Takes that much, if there is enough. */
  take(amount: number, nowMs: number): boolean {
    const { perSecond, burst } = this.#rate;
    this.#left = Math.min(burst, this.#left + (Math.max(0, nowMs - this.#atMs) * perSecond) / 1000);
    this.#atMs = nowMs;
    if (amount > this.#left) return false;
    this.#left -= amount;
    return true;
  }
}
