import { malformed } from "../../../src/core/codec/bits.ts";
import { EdgetickError } from "../../../src/core/errors.ts";
import type { Game } from "../../../src/core/game/game.ts";
import type { Channel } from "../links/channel.ts";
import { Agreement } from "./agreement.ts";
import { windowTicksOf } from "../../../src/match/mesh/limits.ts";
import type { LineUp, Member } from "./line-up.ts";
import { type Run, decodeDatagram, decodeRuns } from "./mesh-codec.ts";
import { Neighbour } from "./neighbour.ts";
import { decodePart } from "./part-codec.ts";
import { PartLog } from "./part-log.ts";

/** A new part is sent again this soon, so that one lost datagram costs less than a tick. */
const REPEAT_MS = 12;
/** The longest between two datagrams, which is also the longest that an acknowledgement waits. */
const HEARTBEAT_MS = 50;

export interface ExchangeSetup {
  readonly game: Game;
  readonly lineUp: LineUp;
  readonly members: readonly Member[];
  readonly self: number;
  readonly startTick: number;
  /** Milliseconds since this member joined the mesh. */
  nowMs(): number;
}

export interface ExchangeListener {
  /** Something has come that may let a tick run, or a write count as stored. */
  received(): void;
  differs(peer: number, problem: string): void;
  /** That player is leaving. Stopping now saves the round trip to the anchor that its recall would take. */
  parted(peer: number): void;
  /** The channel to that member has closed. */
  lost(peer: number): void;
}

/** Gets every player's parts to every member, over channels that lose them. It knows nothing of what is in a tick. */
export class Exchange {
  readonly agreement: Agreement;
  readonly #setup: ExchangeSetup;
  readonly #listener: ExchangeListener;
  readonly #place: number;
  readonly #windowTicks: number;
  readonly #logs: readonly PartLog[];
  readonly #neighbours: readonly Neighbour[];
  readonly #otherPlayers: readonly Neighbour[];
  #sendAtMs = 0;
  #hasNewPart = false;

  constructor(setup: ExchangeSetup, listener: ExchangeListener) {
    const { game, lineUp, members, self, startTick } = setup;
    this.#setup = setup;
    this.#listener = listener;
    this.#place = lineUp.placeOf(self);
    this.#windowTicks = windowTicksOf(game);
    this.#logs = lineUp.players.map(() => new PartLog(startTick));
    this.#neighbours = members
      .filter(({ peer, seat }) => peer !== self && (seat !== null || this.#place >= 0))
      .map(({ peer }) => new Neighbour(peer, lineUp.placeOf(peer), this.#logs.length, startTick));
    this.#otherPlayers = this.#neighbours.filter(({ place }) => place >= 0);
    const peers = this.#otherPlayers.map(({ peer }) => peer);
    this.agreement = new Agreement(startTick, this.#windowTicks, peers, (peer, tick) =>
      listener.differs(
        peer,
        `its inputs or its state differ from this page's by tick ${tick}. Run checkDeterminism on the replay.`,
      ),
    );
  }

  /** Every player's part has come, up to this tick. */
  get completeTick(): number {
    return Math.min(...this.#logs.map(({ completeTick }) => completeTick));
  }

  get heldBytes(): number {
    return this.#logs.reduce((total, { heldBytes }) => total + heldBytes, 0);
  }

  /** When the next datagrams are due. */
  get sendAtMs(): number {
    return this.#sendAtMs;
  }

  /** When the term's first tick was due for each other player who has started, on this member's clock. */
  get originsMs(): number[] {
    return this.#otherPlayers.flatMap(({ originMs }) => originMs ?? []);
  }

  /** A player who has not been heard yet. */
  get unheardPeer(): number | undefined {
    return this.#otherPlayers.find(({ isHeard }) => !isHeard)?.peer;
  }

  /** Another player whose part of that tick has not come. */
  peerMissingAt(tick: number): number | undefined {
    return this.#otherPlayers.find(({ place }) => this.#logs[place]!.completeTick < tick)?.peer;
  }

  /** In the order of the players. */
  partsAt(tick: number): Uint8Array[] {
    return this.#logs.map((log) => log.at(tick)!.bytes);
  }

  attach(peer: number, channel: Channel): void {
    const neighbour = this.#neighbours.find((one) => one.peer === peer);
    if (!neighbour) return channel.close();
    const players = this.#logs.length;
    neighbour.use(channel);
    this.#sendAtMs = 0;
    channel.listen({
      message: (bytes) =>
        this.#receive(neighbour, channel, () => {
          const runs = decodeRuns(bytes, players);
          if (runs.length === 0 && neighbour.place >= 0 && this.#place >= 0) this.#listener.parted(peer);
          this.#keep(neighbour, runs);
        }),
      datagram: (bytes) =>
        this.#receive(neighbour, channel, () => {
          const { status, runs } = decodeDatagram(bytes, players);
          this.#keep(neighbour, runs);
          neighbour.heard(status, this.#setup.nowMs());
          this.agreement.claimed(peer, status.confirmedTick, status.digest);
        }),
      closed: () => {
        neighbour.lost(channel);
        this.#listener.lost(peer);
      },
    });
  }

  contribute(tick: number, part: Uint8Array): void {
    this.#logs[this.#place]!.add(tick, part, this.#setup.nowMs());
    [this.#sendAtMs, this.#hasNewPart] = [0, true];
  }

  /** The next tick has run. A player who lacks a part that is a window old has stopped the match, so it is dropped. */
  confirm(parts: readonly Uint8Array[], stateHash: number): void {
    this.agreement.confirm(parts, stateHash);
    for (const log of this.#logs) log.forgetUpTo(this.agreement.tick - this.#windowTicks);
  }

  sendIfDue(originMs: number | null): void {
    const nowMs = this.#setup.nowMs();
    if (nowMs < this.#sendAtMs) return;
    // A quick game's next tick comes as soon as a repeat would.
    const repeats = this.#hasNewPart && 1000 / this.#setup.game.tickRate >= 2 * REPEAT_MS;
    [this.#sendAtMs, this.#hasNewPart] = [nowMs + (repeats ? REPEAT_MS : HEARTBEAT_MS), false];
    const status = {
      sentAtMs: nowMs,
      originMs,
      confirmedTick: this.agreement.tick,
      digest: this.agreement.digest,
      completeTicks: this.#logs.map(({ completeTick }) => completeTick),
    };
    for (const neighbour of this.#neighbours) neighbour.send(status, this.#logs, this.#place);
  }

  close(isParting: boolean): void {
    for (const neighbour of this.#neighbours) {
      if (isParting) neighbour.sayGoodbye();
      neighbour.use(null);
    }
  }

  #receive(sender: Neighbour, channel: Channel, read: () => void): void {
    try {
      read();
    } catch (error) {
      if (!(error instanceof EdgetickError)) throw error;
      sender.lost(channel);
      channel.refuse(error.message);
      if (sender.place >= 0) this.#listener.differs(sender.peer, error.message);
    }
    this.#listener.received();
  }

  /** A part is checked before it is kept, so whoever passes on a malformed one is to blame for it. */
  #keep(sender: Neighbour, runs: readonly Run[]): void {
    const { game, lineUp } = this.#setup;
    for (const { author, firstTick, parts } of runs) {
      if (sender.place < 0) malformed("A spectator sent parts.");
      if (author === this.#place) malformed("A member sent this page's own parts back to it.");
      const log = this.#logs[author]!;
      parts.forEach((part, index) => {
        const tick = firstTick + index;
        // A player is at most a window beyond the last tick that this page has contributed to, which is another window.
        if (tick <= log.completeTick || tick > this.agreement.tick + 2 * this.#windowTicks || log.at(tick)) return;
        decodePart(game.layout, part, lineUp.players[author]!.seats.length);
        log.add(tick, part.slice(), this.#setup.nowMs());
      });
    }
  }
}
