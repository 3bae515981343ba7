import type { Agreement } from "./agreement.ts";

interface PendingWrite {
  /** The tick that must be safe. */
  readonly tick: number;
  /** How many players may still be awaited then. */
  readonly mayAwait: number;
  readonly sinceMs: number;
  onStored(): void;
}

/**
 * The storage of a member's runner. A write counts as stored once another player has run its ticks alike, so it survives
 * the loss of any one page. A write that holds sends back, such as a sealed round's last hash, needs every player.
 * A lone player has only the anchor.
 */
export class WitnessedWrites {
  readonly #agreement: Agreement;
  readonly #others: number;
  #write: PendingWrite | null = null;
  #anchorTick: number;
  #commandTick: number;

  constructor(agreement: Agreement) {
    this.#agreement = agreement;
    this.#others = agreement.awaitedFor(Infinity).length;
    this.#anchorTick = this.#commandTick = agreement.tick;
  }

  get isAgreed(): boolean {
    const write = this.#write;
    return write !== null && !this.awaitsAnchor && this.#agreement.awaitedFor(write.tick).length <= write.mayAwait;
  }

  get awaitsAnchor(): boolean {
    return this.#others === 0 && (this.#write?.tick ?? 0) > this.#anchorTick;
  }

  /** A player whom a write that began before that time is still waiting for. */
  awaitedSince(atMs: number): number | undefined {
    const write = this.#write;
    return write && write.sinceMs < atMs ? this.#agreement.awaitedFor(write.tick)[0] : undefined;
  }

  /** A player's command has run in that tick. Only such ticks hold up a write that holds no sends back. */
  commandRan(tick: number): void {
    this.#commandTick = tick;
  }

  anchorHas(tick: number): void {
    this.#anchorTick = tick;
  }

  begin(holdsSends: boolean, nowMs: number, onStored: () => void): void {
    const tick = holdsSends ? this.#agreement.tick : this.#commandTick;
    this.#write = { tick, mayAwait: holdsSends ? 0 : Math.max(0, this.#others - 1), sinceMs: nowMs, onStored };
  }

  finish(): void {
    const write = this.#write!;
    this.#write = null;
    write.onStored();
  }
}
