import { messageOf } from "../../../src/core/errors.ts";
import type { Rules } from "../../../src/core/game/rules.ts";
import { LEAVE } from "../../../src/core/protocol/messages.ts";
import type { Carry } from "../../../src/match/carry/carry.ts";
import type { Checkpoint } from "../../../src/match/carry/checkpoint.ts";
import type { PacingContext } from "../../../src/match/pacing/pacing.ts";
import { Spectator } from "../../../src/match/room/seat.ts";
import { MatchRunner } from "../../../src/runtime/match-runner.ts";
import type { Clock, RunnerPorts } from "../../../src/runtime/ports.ts";
import type { Channel } from "../links/channel.ts";
import type { PlayEnd, PlayListener } from "../play/ends.ts";
import { Exchange } from "./exchange.ts";
import { START_MS, silenceMsOf } from "../../../src/match/mesh/limits.ts";
import { LineUp, type Member } from "./line-up.ts";
import { MeshPacing } from "./mesh-pacing.ts";
import { OwnSocket } from "./own-socket.ts";

export interface MeshSetup {
  readonly rules: Rules;
  readonly clock: Clock;
  entropy(): number;
  /** The match as the anchor handed it over, which is the same for all. */
  readonly rows: ReadonlyMap<string, Uint8Array>;
  readonly self: number;
  /** They are fixed for this term. Any other seat is a bot's, or its player is absent. */
  readonly members: readonly Member[];
}

/**
 * Why the anchor must take the match back.
 *
 * - `silent`: a player's parts, or their agreement, have not come.
 * - `differs`: a player ran other ticks than this page or sent nonsense, or a rule threw. A new mesh would do no better.
 * - `room`: a command or a rule changes the room.
 * - `ended`: the rules have ended the match.
 */
export type Trouble = "silent" | "differs" | "room" | "ended";

export interface MeshListener {
  /** It is called at most once for each kind. */
  trouble(kind: Trouble, peer?: number): void;
  log(line: string): void;
}

/** A write of the runner's. It counts as stored once other players have run its ticks alike. */
interface PendingWrite {
  readonly tick: number;
  /** How many players may still be awaited then. */
  readonly mayAwait: number;
  readonly sinceMs: number;
  onStored(): void;
}

/**
 * One page's part in a mesh, for one term. It runs an Authority of its own, which serves this page's Session alone, and
 * whose ticks are merged from every player's parts. Every member's Authority runs the same ticks, and none leads.
 */
export class MeshMember {
  readonly #setup: MeshSetup;
  readonly #listener: MeshListener;
  readonly #joinedAtMs: number;
  readonly #socket = new OwnSocket();
  readonly #runner: MatchRunner;
  readonly #carry: Carry;
  readonly #troubles = new Set<Trouble>();
  #exchange!: Exchange;
  #pacing!: MeshPacing;
  #write: PendingWrite | null = null;
  #timer: { readonly atMs: number; cancel(): void } | null = null;
  #isPolling = false;
  #isStopped = false;

  constructor(setup: MeshSetup, listener: MeshListener) {
    const { rules, rows, self, members } = setup;
    this.#setup = setup;
    this.#listener = listener;
    this.#joinedAtMs = setup.clock.now();
    const settings = {
      replayKeepMs: Infinity,
      entropy: () => setup.entropy(),
      isOnPage: true,
      createPacing: (context: PacingContext) => this.#createPacing(context),
    };
    this.#runner = MatchRunner.restore(rules, settings, rows, this.#ports());
    const { room, carry } = this.#runner.authority.inside;
    const { alias } = members.find(({ peer }) => peer === self)!;
    if (!room.participantWith(alias)) room.adopt(new Spectator({ player: alias, token: alias, awaySinceMs: 0 }));
    this.#carry = carry!;
    this.#pollAt(0);
  }

  /** This page's copy of the match, which keeps the records that the anchor lacks. */
  get runner(): MatchRunner {
    return this.#runner;
  }

  /** The size of the parts that this page keeps for the others. */
  get heldBytes(): number {
    return this.#exchange.heldBytes;
  }

  /** Takes the channel to another member. It may come late, and again after a link was lost. */
  attach(peer: number, channel: Channel): void {
    if (this.#isStopped) return channel.close();
    this.#exchange.attach(peer, channel);
    this.#pollAt(0);
  }

  /** For this page's own Session, whose hello has this member's alias as its token. */
  connect(listener: PlayListener): PlayEnd {
    const id = this.#socket.open(listener);
    const tell = (event: () => void): void => {
      if (!this.#isStopped) event();
      this.#pollAt(this.#dueMs);
    };
    tell(() => this.#runner.open(id));
    return {
      // Only the anchor frees a seat.
      send: (data) => tell(() => data[0] === LEAVE || this.#runner.receive(id, data)),
      close: () => {
        this.#socket.drop(id);
        tell(() => this.#runner.closed(id));
      },
    };
  }

  /** The confirmed records after that tick, or since the anchor's, and each seat's command numbers at their end. */
  checkpoint(afterTick?: number): Checkpoint {
    return { ...this.#carry.checkpoint({ room: true }, afterTick), ending: undefined };
  }

  stop(): void {
    this.#isStopped = true;
    this.#timer?.cancel();
    this.#pacing.halt();
    this.#socket.drop();
    this.#exchange.close();
  }

  /** Times count from when this member joined, so that they are short in a datagram and say nothing of the page. */
  get #nowMs(): number {
    return this.#setup.clock.now() - this.#joinedAtMs;
  }

  #createPacing(context: PacingContext): MeshPacing {
    const { self, members, rules } = this.#setup;
    const { state } = context.simulation;
    const lineUp = new LineUp(members, state, context.room);
    this.#exchange = new Exchange(
      { game: rules.game, lineUp, members, self, startTick: state.tick, nowMs: () => this.#nowMs },
      { received: () => this.#poll(), differs: (peer, problem) => this.#differs(peer, problem) },
    );
    return (this.#pacing = new MeshPacing(context, lineUp, this.#exchange, self, this.#nowMs));
  }

  /** The runner sets no timer, because `#poll` wakes it. */
  #ports(): RunnerPorts {
    const { clock, rules } = this.#setup;
    return {
      clock: { now: () => this.#nowMs, setTimer: (run, atMs) => clock.setTimer(run, atMs + this.#joinedAtMs) },
      scheduler: { permit: () => "run", plan: () => Infinity },
      storage: { write: (_, onStored) => this.#beginWrite(onStored), erase() {} },
      sockets: this.#socket,
      services: {
        publishListing() {},
        deliverReport() {},
        log: (line) => this.#listener.log(line),
        crashed: (error) => {
          this.#listener.log(`${rules.game.name}: this page cannot run the mesh: ${messageOf(error)}`);
          this.#halt("differs");
        },
      },
    };
  }

  /** One other player makes a write survive the loss of any one page. One that holds sends back needs them all. */
  #beginWrite(onStored: () => void): void {
    const { agreement } = this.#exchange;
    const needsAll = this.#runner.authority.inside.writes.holdsSends;
    const mayAwait = needsAll ? 0 : Math.max(0, agreement.awaitedFor(Infinity).length - 1);
    this.#write = { tick: agreement.tick, mayAwait, sinceMs: this.#nowMs, onStored };
  }

  get #isWriteAgreed(): boolean {
    const write = this.#write;
    return (
      write !== null && !this.#pacing.isOver && this.#exchange.agreement.awaitedFor(write.tick).length <= write.mayAwait
    );
  }

  get #dueMs(): number {
    if (this.#socket.hasWaiting || this.#isWriteAgreed) return 0;
    return Math.min(this.#pacing.dueMs, this.#exchange.sendAtMs);
  }

  #pollAt(atMs: number): void {
    if (this.#isStopped || atMs >= (this.#timer?.atMs ?? Infinity)) return;
    this.#timer?.cancel();
    const fire = (): void => {
      this.#timer = null;
      this.#poll();
    };
    // A whole millisecond, so that the clock has surely reached it whatever is lost to rounding.
    const delayMs = Math.max(0, Math.ceil(atMs - this.#nowMs));
    this.#timer = { atMs, cancel: this.#setup.clock.setTimer(fire, this.#setup.clock.now() + delayMs) };
  }

  /** Does all that is due. Datagrams call it too, so a hidden tab, whose timers are slow, still keeps up. */
  #poll(): void {
    if (this.#isStopped || this.#isPolling) return;
    this.#isPolling = true;
    try {
      const { timing } = this.#pacing;
      const [otherOriginMs] = this.#exchange.originsMs;
      // A player who has started has heard from everyone.
      if (otherOriginMs !== undefined || this.#exchange.unheardPeer === undefined)
        timing.start(this.#clampOrigin(otherOriginMs));
      if (this.#isWriteAgreed) this.#finishWrite();
      if (this.#pacing.dueMs <= this.#nowMs) this.#runner.wake();
      this.#exchange.sendIfDue(timing.originMs);
      this.#reportTrouble();
      this.#socket.deliver();
    } finally {
      this.#isPolling = false;
      this.#pollAt(this.#dueMs);
    }
  }

  /** Another player's word can move this member's start only so far back, and never forward. */
  #clampOrigin(originMs = Infinity): number {
    return Math.min(this.#nowMs, Math.max(originMs, this.#nowMs - silenceMsOf(this.#setup.rules.game) / 2));
  }

  #finishWrite(): void {
    const write = this.#write!;
    this.#write = null;
    write.onStored();
  }

  #reportTrouble(): void {
    const { room, simulation } = this.#runner.authority.inside;
    const pacing = this.#pacing;
    if (room.lifecycle.ended) return this.#halt(simulation.state.result ? "ended" : "differs");
    if (pacing.isOver) return pacing.needsEdge ? this.#halt("room") : undefined;
    if (pacing.needsEdge || room.screen?.commands.next) this.#tell("room");
    const silentPeer = this.#silentPeer;
    if (silentPeer !== undefined) this.#tell("silent", silentPeer);
  }

  get #silentPeer(): number | undefined {
    const [exchange, write, nowMs] = [this.#exchange, this.#write, this.#nowMs];
    const { timing } = this.#pacing;
    const silenceMs = silenceMsOf(this.#setup.rules.game);
    const tick = exchange.completeTick + 1;
    if (timing.originMs === null) return nowMs > START_MS ? exchange.unheardPeer : undefined;
    if (nowMs > timing.dueMs(tick) + silenceMs) return exchange.peerMissingAt(tick);
    return write && nowMs > write.sinceMs + 2 * silenceMs ? exchange.agreement.awaitedFor(write.tick)[0] : undefined;
  }

  #differs(peer: number, problem: string): void {
    const { rules, members } = this.#setup;
    const { seat } = members.find((member) => member.peer === peer)!;
    if (!this.#troubles.has("differs"))
      this.#listener.log(`${rules.game.name}: the mesh cannot go on with seat ${seat}: ${problem}`);
    this.#halt("differs", peer);
  }

  /** Runs no more ticks, and tells the Session nothing more: the edge does that, once it has settled the last tick. */
  #halt(kind: Trouble, peer?: number): void {
    this.#pacing.halt();
    this.#socket.drop();
    this.#tell(kind, peer);
  }

  #tell(kind: Trouble, peer?: number): void {
    if (this.#troubles.has(kind)) return;
    this.#troubles.add(kind);
    this.#listener.trouble(kind, peer);
  }
}
