import { BitWriter, sameBytes } from "../../../src/core/codec/bits.ts";
import { sha256 } from "../../../src/core/codec/sha256.ts";
import { DIGEST_BYTES } from "./mesh-codec.ts";

interface Witness {
  /** The digests that this page cannot check yet, by tick. */
  readonly claims: Map<number, Uint8Array>;
  agreedTick: number;
}

/**
 * Compares this page's play with each other player's. A tick's digest covers the digest before it, the tick's parts and
 * the state's hash, so two pages that agree on one tick have run the same ticks, with the same outcome, up to it.
 */
export class Agreement {
  readonly #windowTicks: number;
  readonly #digests = new Map<number, Uint8Array>();
  readonly #witnesses: ReadonlyMap<number, Witness>;
  readonly #onDiffers: (peer: number, tick: number) => void;
  #tick: number;

  constructor(
    startTick: number,
    windowTicks: number,
    peers: readonly number[],
    onDiffers: (peer: number, tick: number) => void,
  ) {
    this.#tick = startTick;
    this.#windowTicks = windowTicks;
    this.#digests.set(startTick, new Uint8Array(DIGEST_BYTES));
    this.#witnesses = new Map(peers.map((peer) => [peer, { claims: new Map(), agreedTick: startTick }]));
    this.#onDiffers = onDiffers;
  }

  /** The last tick that this page has confirmed. */
  get tick(): number {
    return this.#tick;
  }

  get digest(): Uint8Array {
    return this.#digests.get(this.#tick)!;
  }

  /** The other players who have yet to show that they ran that tick as this page did. */
  awaitedFor(tick: number): number[] {
    return [...this.#witnesses].filter(([, { agreedTick }]) => agreedTick < tick).map(([peer]) => peer);
  }

  confirm(parts: readonly Uint8Array[], stateHash: number): void {
    const out = new BitWriter();
    out.append(this.digest);
    out.bits(stateHash, 32);
    for (const part of parts) {
      out.unsigned(part.length);
      out.append(part);
    }
    const tick = ++this.#tick;
    this.#digests.set(tick, sha256(out.finish()).slice(0, DIGEST_BYTES));
    this.#digests.delete(tick - 2 * this.#windowTicks);
    for (const [peer, { claims }] of this.#witnesses) {
      const digest = claims.get(tick);
      if (claims.delete(tick)) this.claimed(peer, tick, digest!);
    }
  }

  /** Takes a member's digest. A spectator's is ignored, and so is one that is too old or too new to be checked. */
  claimed(peer: number, tick: number, digest: Uint8Array): void {
    const witness = this.#witnesses.get(peer);
    const own = this.#digests.get(tick);
    if (!witness) return;
    if (own && sameBytes(own, digest)) witness.agreedTick = Math.max(witness.agreedTick, tick);
    else if (own) this.#onDiffers(peer, tick);
    else if (tick > this.#tick && tick <= this.#tick + this.#windowTicks) witness.claims.set(tick, digest);
  }
}
