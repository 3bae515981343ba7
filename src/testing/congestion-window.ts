/** What one packet of a data channel holds. */
export const PACKET_BYTES = 1160;
/** The window's first and least sizes are those of Chromium's SCTP. */
const FIRST_WINDOW_BYTES = 10 * PACKET_BYTES;
const MIN_WINDOW_BYTES = 4 * PACKET_BYTES;
/** The receiver's buffer. */
const MAX_WINDOW_BYTES = 1024 * 1024;
/** Only every second packet is acknowledged at once, so one waits for the next: this long, at 30 Hz. */
const ACK_DELAY_MS = 33;
/** A loss is believed once three later packets are acknowledged. */
const LOSS_DELAY_MS = 100;

interface Flight {
  readonly bytes: number;
  readonly sentAtMs: number;
  /** When the sender learns what became of it. */
  readonly knownAtMs: number;
  readonly isLost: boolean;
}

/** SCTP's congestion control. The window limits the bytes in flight. It grows while it is full, and a loss halves it. */
export class CongestionWindow {
  /** In order of `knownAtMs`. */
  readonly #flights: Flight[] = [];
  #flyingBytes = 0;
  #windowBytes = FIRST_WINDOW_BYTES;
  #slowStartBytes = MAX_WINDOW_BYTES;
  #halvedAtMs = -Infinity;
  #fullAtMs = -Infinity;

  /** Takes in the acknowledgements so far. Returns 0 if the packet may leave now, or else when to ask again. */
  admit(bytes: number, nowMs: number): number {
    while (this.#flights[0] && this.#flights[0].knownAtMs <= nowMs) this.#land(this.#flights.shift()!);
    if (this.#flyingBytes + bytes <= this.#windowBytes) return 0;
    this.#fullAtMs = nowMs;
    return this.#flights[0]!.knownAtMs;
  }

  sent(bytes: number, nowMs: number, rttMs: number, isLost: boolean): void {
    const knownAtMs = nowMs + rttMs + (isLost ? LOSS_DELAY_MS : ACK_DELAY_MS);
    let place = this.#flights.length;
    while (place > 0 && this.#flights[place - 1]!.knownAtMs > knownAtMs) place--;
    this.#flights.splice(place, 0, { bytes, sentAtMs: nowMs, knownAtMs, isLost });
    this.#flyingBytes += bytes;
  }

  #land({ bytes, sentAtMs, knownAtMs, isLost }: Flight): void {
    this.#flyingBytes -= bytes;
    // Packets that left before the window was halved neither halve it again nor grow it.
    if (sentAtMs < this.#halvedAtMs) return;
    if (isLost) {
      this.#windowBytes = this.#slowStartBytes = Math.max(MIN_WINDOW_BYTES, this.#windowBytes / 2);
      this.#halvedAtMs = knownAtMs;
    } else if (sentAtMs <= this.#fullAtMs) {
      const growth = this.#windowBytes < this.#slowStartBytes ? bytes : (bytes * PACKET_BYTES) / this.#windowBytes;
      this.#windowBytes = Math.min(MAX_WINDOW_BYTES, this.#windowBytes + growth);
    }
  }
}
